"""`raa status NAME`, and its --watch."""
import json

import pytest

from harness import wait_until
from jobs import hold


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, lease="2s", state=True)


def watch(node, lock, *options):
    watcher = node.start_client("status", lock, "--watch", *options)
    watcher.wait_for(r".\n")
    return watcher


def labels(watcher):
    """Of each line so far that has a holder."""
    return [[it["label"] for it in line["holders"]] for line in watcher.json_lines() if line["holders"]]


def wait_free(watcher):
    wait_until(lambda: not watcher.json_lines()[-1]["holders"], "the lock to be shown as free")


def test_status_shows_one_lock(group):
    hold(group[0], "one", "--label", "10.0.0.1:80")
    hold(group[1], "other")
    [lock] = wait_until(lambda: json.loads(group[2].client("status", "one", "--json").out)["locks"])
    assert (lock["name"], lock["holders"][0]["label"]) == ("one", "10.0.0.1:80")
    text = group[0].client("status", "one").out
    assert text.startswith("lock 'one'") and "10.0.0.1:80" in text and "other" not in text
    wait_until(lambda: group[2].client("status", "unused").out == "lock 'unused' is free\n", "a free lock")


@pytest.mark.parametrize("words", [["--watch"], ["a", "b"], ["a", "--safe-to-restart"], [""]])
def test_wrong_usage(group, words):
    assert group[0].client("status", *words).code == 64


def test_each_holder_gets_a_line_from_the_present_one_on(group):
    first = hold(group[0], "turns", "--label", "first\n\x1b[2J")
    as_json, as_text = watch(group[2], "turns", "--json"), watch(group[1], "turns")
    first.stop()
    for index, node in enumerate(group):
        assert node.client("lock", "--label", index, "turns", "true").code == 0
        wait_until(lambda: [str(index)] in labels(as_json), "a brief hold to be shown")
    wait_free(as_json)
    assert labels(as_json) == [["first\n\x1b[2J"], ["0"], ["1"], ["2"]]
    as_text.wait_for(r"'turns' is free\n\Z")
    assert "\x1b" not in as_text.out
    assert all(line.startswith("'turns' is ") for line in as_text.out.splitlines())


def test_a_watch_ends_with_its_reader(group):
    line = group[0].lab.run("sh", "-c", "raa status idle --watch | head -1",
                            env={"RAA_NODE": group[0].socket})
    assert line.out.startswith("'idle' is ")


def test_a_watch_outlives_its_node_and_notices_a_holders_death(group):
    hold(group[0], "leader", "--label", "old")
    watcher = watch(group[2], "leader", "--json")
    wait_until(lambda: labels(watcher), "the holder")
    group[2].kill()
    watcher.wait_for("the watch goes on")
    group[2].start()
    watcher.wait_for("the node is back")
    group[2].wait_ready()
    assert watcher.json_lines()[-1]["holders"] and labels(watcher) == [["old"]]

    group[0].kill()
    wait_free(watcher)
    hold(group[1], "leader", "--label", "new")
    wait_until(lambda: labels(watcher) == [["old"], ["new"]], "the next holder")
    group[0].start().wait_ready()
