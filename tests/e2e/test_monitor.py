"""raa-monitor's verdicts on real groups. test_node_commands.py runs it on the README's three lines."""
import re
import signal
import subprocess

import pytest

from harness import MONITOR, wait_until
from lossy_relay import LossyRelay

BRISK = ("--hold", "20ms", "--rest", "20ms")


def of_kind(monitor, kind):
    return [it for it in monitor.json_lines() if it["event"] == kind]


def summary(monitor):
    last = monitor.json_lines()[-1]
    assert last["event"] == "summary"
    return last


def assert_no_event_skipped(monitor):
    numbers = {}
    for event in monitor.json_lines()[:-1]:
        numbers.setdefault(event["incarnation"], []).append(event["seq"])
    assert any(len(seen) > 3 for seen in numbers.values())
    for seen in numbers.values():
        # The first two may be a snapshot's open request and entry.
        assert seen[2:] == list(range(seen[-1] - len(seen) + 3, seen[-1] + 1))


@pytest.fixture(scope="module")
def looping(shared_lab):
    return shared_lab.group(3, *BRISK, loop=True, lease="2s")


def test_started_before_the_nodes_it_checks_them_from_their_start(lab):
    group = lab.group(3, *BRISK, loop=True, start=False)
    monitor = lab.monitor("--json", "--entries", 12, group[2].address)
    monitor.wait_for("waiting for a node")
    group.start()
    assert monitor.wait() == 0
    assert {it["node"] for it in of_kind(monitor, "start")} == set(group.addresses)
    entries = of_kind(monitor, "enter")
    assert len(entries) == 12
    assert entries[0].keys() >= {"node", "seq", "lock", "mode", "token", "lamport", "vector", "time_us"}
    assert [it["token"] for it in entries] == sorted({it["token"] for it in entries})
    assert summary(monitor).items() >= {"verdict": "clean", "entries": 12, "overlaps": 0, "missed": 0}.items()


def test_started_after_the_nodes_histories_have_wrapped_it_misses_nothing(lab):
    group = lab.group(2, "--hold", 0, "--rest", 0, "-q", loop=True, lease="2s")
    wait_until(lambda: group[0].status()["entries"] > 6000, timeout=120, interval=0.2)
    monitor = lab.monitor("--json", "--entries", 2000, group[0].address)
    assert monitor.wait() == 0
    assert_no_event_skipped(monitor)


def test_with_no_algorithm_it_flags_the_overlap(lab):
    group = lab.group(3, "-a", "none", "--hold", "200ms", "--rest", 0, loop=True)
    plain, json = (lab.monitor(form, "--entries", 9, group[0].address) for form in ("--plain", "--json"))
    assert (plain.wait(), json.wait()) == (1, 1)
    first, second = re.findall(r"^OVERLAP: (\S+) and (\S+) both held demo$", plain.out, re.MULTILINE)[0]
    assert first != second
    assert summary(json)["verdict"] == "overlap"
    assert summary(json)["overlaps"] == len(of_kind(json, "overlap")) > 0


@pytest.mark.parametrize("forgetful, code, verdict", [(False, 0, "clean"), (True, 2, "incomplete")])
def test_it_fetches_what_it_missed_or_says_incomplete(lab, forgetful, code, verdict):
    looping = lab.group(3, "--insecure", *BRISK, loop=True, lease="2s")
    with LossyRelay(lab, looping[0], forgetful) as relay:
        monitor = lab.monitor("--json", "--insecure", "--entries", 45, relay.port)
        assert monitor.wait() == code
    assert summary(monitor).items() >= {"verdict": verdict, "overlaps": 0}.items()
    if forgetful:
        gaps = [it for it in of_kind(monitor, "gap") if it["why"] == "missed"]
        assert summary(monitor)["missed"] == sum(it["last"] - it["first"] + 1 for it in gaps) > 0
    else:
        relayed = [it for it in monitor.json_lines() if it.get("node") == looping[0].address]
        assert relay.dropped & {it["seq"] for it in relayed}
        assert_no_event_skipped(monitor)


def test_a_stopped_monitor_holds_no_node_up_and_catches_up(lab):
    group = lab.group(3, "--hold", 0, "--rest", 0, "-q", loop=True, lease="2s")
    monitor = lab.monitor("--json", group[0].address)
    wait_until(lambda: monitor.out_path.stat().st_size > 0)
    monitor.freeze()
    before = group[0].status()["entries"]
    wait_until(lambda: group[0].status()["entries"] > before + 2000, timeout=120, interval=0.2)
    monitor.thaw()
    wait_until(lambda: monitor.out.count('"event":"enter"') > 6000, interval=0.2)
    assert monitor.stop() == 0
    assert_no_event_skipped(monitor)


@pytest.mark.parametrize("algorithm", ["ricart-agrawala", "lamport", "maekawa", "central"])
def test_a_holder_that_crashes_or_freezes_is_no_false_alarm(lab, algorithm):
    a, b, c = lab.group(3, "-a", algorithm)
    monitor = lab.monitor("--json", a.address)
    used = []

    def hold(node):
        token = int(node.start_client("lock", "x", "-c", "echo $RAA_TOKEN; sleep 60").wait_for(r"^\d+$")[0])
        monitor.wait_for(f'"token":{token}')
        used.append(token)

    hold(a)
    a.kill()
    hold(b)
    a.start().wait_ready()
    b.freeze()
    used.append(int(c.client("lock", "x", "-c", "echo $RAA_TOKEN", check=True).out))
    b.thaw()
    monitor.wait_for(f'"event":"lapse","node":"{b.address}"')
    hold(a)
    assert monitor.stop() == 0
    # A client that stalls gives its grant back unused, and gets another.
    granted = [it["token"] for it in of_kind(monitor, "enter")]
    assert set(used) <= set(granted)
    assert summary(monitor)["entries"] == len(granted) == len(set(granted)) >= 4


def test_it_outlives_the_whole_group(lab):
    group = lab.group(2, *BRISK, loop=True)
    monitor = lab.monitor("--json", group[0].address)
    # By then it has fetched what came between its snapshots and its subscriptions.
    wait_until(lambda: len(of_kind(monitor, "exit")) > 10)
    for node in group:
        node.kill()
    seen = len(of_kind(monitor, "enter"))
    group.start()
    wait_until(lambda: len(of_kind(monitor, "enter")) > seen + 20)
    assert monitor.stop(signal.SIGINT) == 0


def test_it_watches_one_lock(shared_lab, looping):
    monitor = shared_lab.monitor("--lock", "other", "--entries", 1, looping[0].address)
    wait_until(lambda: looping[1].client("lock", "other", "true").code == 0 and not monitor.running)
    assert monitor.code == 0
    assert "enters other" in monitor.out and "demo" not in monitor.out


def test_it_warns_of_a_lock_that_nobody_entered(shared_lab, looping):
    monitor = shared_lab.monitor("--lock", "typo", "--duration", "2s", looping[0].address)
    monitor.wait()
    assert "nobody entered 'typo'" in monitor.err


def test_it_ends_when_its_reader_does(shared_lab, looping):
    monitor = shared_lab.monitor(looping[0].address, stdout=subprocess.PIPE)
    assert monitor.popen.stdout.readline().startswith(b"watching group raa: 3 nodes")
    monitor.popen.stdout.close()
    assert (monitor.wait(), monitor.err) == (0, "")


def test_with_no_node_it_exits_69_and_spares_an_old_recording(lab):
    (lab.dir / "run.jsonl").write_text("precious")
    port = lab.port()
    monitor = lab.run(MONITOR, "--duration", "300ms", "--record", "run.jsonl", port)
    assert (monitor.code, monitor.out) == (69, "")
    assert f"no node answered at localhost:{port}" in monitor.err
    assert (lab.dir / "run.jsonl").read_text() == "precious"


def test_it_needs_the_groups_secret(lab):
    for name in ("right", "wrong"):
        lab.run("raa", "keygen", name, check=True)
    node, = lab.group(1, *BRISK, "--secret-file", "right", loop=True)
    assert lab.run(MONITOR, "--entries", 2, node.address, env={"RAA_SECRET_FILE": "right"}).code == 0
    for words in ([], ["--secret-file", "wrong"]):
        refused = lab.run(MONITOR, *words, node.address)
        assert refused.code == 77 and "secret" in refused.err


@pytest.mark.parametrize("line", [
    "--entries 0", "--duration soon", "--plain --json", "--metrics x:y", "localhost:99999", "--frobnicate",
    "--replay missing.jsonl", "--replay run.jsonl 1234", "--replay run.jsonl --record ./run.jsonl"])
def test_wrong_usage_is_one_line_and_64(lab, line):
    (lab.dir / "run.jsonl").touch()
    refused = lab.run(MONITOR, *line.split())
    assert (refused.code, refused.out, refused.err.count("\n")) == (64, "", 1)
