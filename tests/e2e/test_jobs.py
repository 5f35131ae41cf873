"""raa jobs, and records that are never forgotten.

RAA_KEYS sets how many keys the long test runs.
"""
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.prometheus import get, promtool, scrape
from harness.wire import Connection


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, lease="2s", state=True)


def runs(node, name):
    listed = node.client("jobs", name, "--json", check=True).out
    return json.loads(listed)["runs"] if listed else []


def test_each_run_is_listed_with_how_it_ended(group):
    a, b, c = group
    once = ["once", "--key", "v1", "ended"]
    assert a.client(*once, "-c", "exit 3").code == 3
    assert b.client(*once, "--max-hold", "100ms", "sleep", "600").code == 124
    assert a.client(*once, "no-such-program").code == 127
    job = b.start_client(*once, "-c", "echo inside; exec sleep 600")
    job.wait_for("inside")
    wait_until(lambda: runs(c, "ended")[-1]["ended"] == "running")
    c.client("break", "ended", check=True)
    assert job.wait() == 75
    assert a.client(*once, "true").code == b.client(*once, "false").code == 0

    expected = [("exited", 3), ("max_hold", 124), ("exited", 127), ("lock_lost", 75), ("exited", 0)]
    wait_until(lambda: [(run["ended"], run.get("exit_code")) for run in runs(c, "ended")] == expected)
    assert runs(c, "ended")[1]["took_us"] >= 100_000
    text = c.client("jobs", check=True).out
    assert "failed after" in text and "ended by --max-hold" in text and "succeeded after" in text


def test_a_run_whose_end_nobody_reported_is_not_shown_as_running(lab):
    group = lab.group(3, state=True)
    job = group[0].start_client("once", "--key", "v1", "vanished", "-c", "echo inside; exec sleep 600")
    job.wait_for("inside")
    wait_until(lambda: runs(group[1], "vanished"))
    assert runs(group[1], "vanished")[0]["ended"] == "running"
    group[0].kill()
    wait_until(lambda: runs(group[1], "vanished")[0]["ended"] == "unknown")


def test_a_key_runs_again_only_when_it_is_forced_or_forgotten(group):
    def ran(key, *options):
        done = group[0].client("once", "--key", key, *options, "again", "echo", "ran", check=True)
        return done.out == "ran\n"

    assert [ran("a"), ran("b"), ran("c"), ran("a"), ran("a", "--force"), ran("a")] == [1, 1, 1, 0, 1, 0]
    assert group[1].client("jobs", "forget", "again", "--key", "a").out == "forgot 1 record of 'again'\n"
    assert group[1].client("jobs", "forget", "again", "--key", "a").code == 1
    assert [ran("a"), ran("b")] == [1, 0]
    assert group[2].client("jobs", "forget", "again").out == "forgot 3 records of 'again'\n"
    assert not runs(group[2], "again") and ran("c")


@pytest.mark.xdist_group("computing")
def test_no_key_is_forgotten(lab):
    def run_all(share):
        connection = Connection(group[share % 3])
        ran = 0
        for key in range(share, keys, callers):
            record = {"type": "record", "name": "job", "key": str(key), "token": key}
            if connection.call(**record, id=2 * key + 1, write=False)["value"] == 0:
                ran += connection.call(**record, id=2 * key + 2, write=True)["value"]
        return ran

    keys, callers = int(os.environ.get("RAA_KEYS", 5000)), 12
    group = lab.group(3, lease="2s", state=True)
    with ThreadPoolExecutor(callers) as pool:
        assert sum(pool.map(run_all, range(callers))) == keys
        for node in group:
            node.restart()
        group.wait_ready()
        assert sum(pool.map(run_all, range(callers))) == 0


def test_a_member_that_was_down_has_every_key_once_it_is_safe_to_restart(lab):
    a, b, c = lab.group(3, state=True)
    c.stop()
    assert a.client("once", "--key", "v1", "job", "echo", "ran").out == "ran\n"
    c.start()
    c.client("status", "--safe-to-restart", "--wait", "30s", check=True)
    for node in a, b, c:
        node.kill()
    c.peers, c.options = [c.address], ["-n", 1, "--lease", "1s", "--new-group"]
    c.start().wait_ready()
    assert c.client("once", "--key", "v1", "job", "echo", "ran", check=True).out == ""
    assert c.client("once", "--key", "v2", "job", "echo", "ran").out == "ran\n"


def test_metrics_say_when_each_job_last_succeeded_and_is_due(lab):
    port = lab.port()
    node, = lab.group(1, "--metrics", port)
    node.client("once", "--per", "15m", "good", "true", check=True)
    node.client("once", "--per", "day", "bad", "false")
    values = wait_until(lambda: scrape(port))
    [good], [bad] = runs(node, "good"), runs(node, "bad")
    success = values['raa_job_last_success_timestamp_seconds{name="good"}']
    assert success == pytest.approx(good["began_us"] / 1e6, abs=5)
    assert values['raa_job_due_timestamp_seconds{name="good"}'] == pytest.approx(success + 900, abs=1)
    assert 'raa_job_last_success_timestamp_seconds{name="bad"}' not in values
    due = values['raa_job_due_timestamp_seconds{name="bad"}']
    assert due == pytest.approx(bad["began_us"] / 1e6 + 86400, abs=5)
    promtool(lab, "check", "metrics", input=get(port, "/metrics")[1])
