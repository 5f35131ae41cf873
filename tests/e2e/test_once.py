"""raa once."""
import collections

from harness import PATIENT, wait_until
from jobs import CHECKED

KEYS = [str(key) for key in range(1, 51)]

# A host tries each key until it is told that it is done. Every other exit is kept, with its key.
FIRE = """for key in $(seq 50); do
    until raa once --key $key job -c "$0" 2>/dev/null; do echo $key $? >>cut-off; sleep 0.1; done
done"""


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def test_fifty_keys_run_once_while_nodes_are_killed(lab):
    def fire():
        return [lab.start("sh", "-c", FIRE, CHECKED + "echo $RAA_KEY >>runs", env={"RAA_NODE": node.socket})
                for node in group]

    group = lab.group(3, lease="2s", state=True)
    hosts = fire()
    for node, progress in zip(group, (10, 30)):
        wait_until(lambda: len(lines(lab.dir / "runs")) >= progress, f"{progress} runs")
        node.restart()
    assert [host.wait(60) for host in hosts] == [0] * 3
    runs = lines(lab.dir / "runs")
    ends = [line.split() for line in lines(lab.dir / "cut-off")]
    assert {code for _, code in ends} <= {"69", "75"}
    cut_off = collections.Counter(key for key, code in ends if code == "75")
    assert all(1 <= runs.count(key) <= 1 + cut_off[key] for key in KEYS)

    for node in group:
        node.kill()
    group.start().wait_ready()
    assert [host.wait(60) for host in fire()] == [0] * 3
    assert lines(lab.dir / "runs") == runs


def test_a_failure_is_tried_again_unless_it_was_to_run_at_most_once(lab):
    a, b, _ = lab.group(3, *PATIENT, lease="2s")
    for options, codes in ([], [3, 0, 0]), (["--at-most-once"], [3, 0, 0]):
        key = ["--key", f"key {len(options)}", *options]
        runs = [a.client("once", *key, "job", "-c", "exit 3"), b.client("once", *key, "job", "echo", "ran"),
                a.client("once", *key, "job", "echo", "ran")]
        assert [run.code for run in runs] == codes
        assert [run.output for run in runs] == ["", "" if options else "ran\n", ""]
    reasons = [hold["reason"] for hold in a.client("history", "--json", "job").json_lines()]
    assert reasons[:4] == ["released", "released", "unused", "released"]
    assert "once 'job' was last done for 'key 1'" in a.client("status").out

    told = a.client("once", "--verbose", "-n", "--key", "key 1", "job", "false")
    assert (told.code, told.err.count("got 'job'")) == (0, 1) and "is done for 'key 1'" in told.err

    # The same instant is in two days of these callers' calendars.
    days = [a.client("once", "--per", "Day", zone, "printenv", "RAA_KEY", env={"TZ": zone}).out
            for zone in ("EAST-14", "WEST+12")]
    assert days[0] > days[1] > "2"
    for words in ([], ["--per", "year"], ["--per", "day", "--key", "x"], ["--key", ""], ["--key", "x", "-s"]):
        assert a.client("once", *words, "job", "true").code == 64
