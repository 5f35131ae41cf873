"""The demos of launch.sh, on the programs under test."""
import json
import re
import signal
import sys

import pytest

from harness import MONITOR, ROOT, wait_until

LONG = 120


def line(lab, name, *options):
    return [sys.executable, "-B", ROOT / "tests/demos", name, "--port", lab.port(), *options]


def play(lab, name, *options):
    """Runs a demo to its end. It must succeed, and leave its diagram and no process."""
    demo = lab.run(*line(lab, name, "--html", "run.html", *options), timeout=LONG, check=True)
    assert not lab.survivors()
    assert '"kind":"send"' in (lab.dir / "run.html").read_text()
    return demo.out


def test_demo_shows_the_dashboard_until_q(lab):
    pane = lab.pane(*line(lab, "demo"))
    assert "NO OVERLAP" in pane.wait_for("HOLDING")
    pane.keys("q")
    assert pane.wait() == 0
    assert not [process for process in lab.survivors() if process.name().startswith("raa")]


def test_ctrl_c_on_a_terminal_still_gives_the_verdict_and_the_diagram(lab):
    pane = lab.pane(*line(lab, "contention", "-n", 3, "--html", "run.html"))
    pane.wait_for("HOLDING")
    pane.keys("C-c")
    assert pane.wait() == 0
    assert '"verdict":"clean"' in (lab.dir / "run.html").read_text()
    assert not [process for process in lab.survivors() if process.name().startswith("raa")]


@pytest.mark.parametrize("number, code", [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_signal_leaves_no_process(lab, number, code):
    demo = lab.start(*line(lab, "demo"), env={"TMPDIR": lab.dir})
    demo.wait_for("enters demo")
    assert len(demo.descendants()) >= 4
    assert demo.stop(number) == code
    assert demo.err == ""
    wait_until(lambda: not lab.survivors())


def test_contention_passes_its_options_on(lab):
    out = play(lab, "contention", "-n", 4, "-a", "maekawa", "--duration", "2.5s", "-v", "--hold", "50ms",
               "--rest", "10ms", "--record", "run.jsonl", "--shiviz", "run.log")
    assert set(re.findall(r"(P\d) +clock \d+ +enters", out)) == {"P0", "P1", "P2", "P3"}
    assert re.search(r"receives VOTE .*: 1 of \d", out)
    replayed = lab.run(MONITOR, "--json", "--replay", "run.jsonl", check=True).out
    holds = [event["held_us"] for event in map(json.loads, replayed.splitlines()) if event["event"] == "exit"]
    assert min(holds) < 400_000  # which is the demo's own
    assert "enters demo" in (lab.dir / "run.log").read_text()
    assert '"verb":"VOTE"' in (lab.dir / "run.html").read_text()


def test_overlap_sets_off_the_alarm(lab):
    out = play(lab, "overlap", "--duration", "1s", "--explain")
    assert "found the overlap" in out
    assert re.search(r"Missing: a chain of messages from the exit of P\d .* to the entry of P\d", out)


def test_crash_shows_the_stall_and_passing_over_and_then_kills_the_holder(lab):
    demo = lab.start(*line(lab, "crash", "--duration", "10m", "--html", "run.html"))
    victim = demo.wait_for(r"kill -9 (P\d)")[1]
    assert demo.wait_for(r"(P\d) holds it")[1] != victim
    demo.wait_for(rf"P1 +enters patience-100ms .*, passing over {victim}")
    assert demo.out.index(f"P0  drops {victim}") < demo.out.index("P0  enters patience-never")
    assert f"kill -9 {victim}, which holds the lock" in demo.out
    demo.wait_for(f"{victim} was started with the same line, and is back")
    assert demo.stop() == 0
    assert not lab.survivors()
    assert f'"label":"drops {victim}"' in (lab.dir / "run.html").read_text()


@pytest.mark.xdist_group("floods")
def test_uncontended_messages_on_real_nodes_equal_the_formulas(lab):
    out = play(lab, "compare", "--duration", "1s")
    measured = dict(re.findall(r"^([a-z-]+) .*? \d+ +(\d+\.\d) ", out, re.MULTILINE))
    assert measured == {"ricart-agrawala": "12.0", "lamport": "18.0", "maekawa": "6.0", "central": "3.0"}
    assert (lab.dir / "run-maekawa.html").exists()


def test_under_a_delay_a_vote_takes_more_than_one_hop(lab):
    out = play(lab, "compare", "-a", "central", "-n", 5, "--delay", "40ms", "--duration", "2s")
    row = re.search(r"^central .* \d+ +[\d.]+ m?s +[\d.]+ m?s .* ([\d.]+)$", out, re.MULTILINE)
    assert float(row[1]) > 1.2


def test_items_cross_the_ring(lab):
    out = play(lab, "producer-consumer", "--slots", 2, "--duration", "4s")
    assert int(re.search(r"ring of 2, once each and in order: (\d+)", out)[1]) > 2
    assert out.index("writes item 2 into slot 0") < out.index("reads item 2 from slot 0")


def skews(lab, *options):
    """The first skew of the clocks demo, the least, and the bound."""
    out = play(lab, "clocks", "--duration", "1s", *options)
    rows = re.findall(r"^ +[\d.]+ .* ([\d.]+) +([\d.]+|-)$", out, re.MULTILINE)
    return float(rows[0][0]), min(float(skew) for skew, _ in rows), float(rows[-1][1])


def test_real_nodes_ten_seconds_apart_converge(lab):
    first, least, bound = skews(lab)
    assert first > 9.9 and least < 0.05 and bound == 0.002


def test_the_minimum_delay_makes_up_for_the_time_in_flight(lab):
    _, least, bound = skews(lab, "-n", 2, "--delay", "200ms")
    assert least > 0.15 and bound == 0.2036
    _, least, bound = skews(lab, "-n", 2, "--delay", "200ms", "--min-delay", "200ms")
    assert least < 0.15 and bound == 0.0036


def test_checkpoints_verify(lab):
    out = play(lab, "checkpoint", "--duration", "2s")
    assert "members: consistent" in out and "NOT CONSISTENT" not in out
    assert re.search(r"the cut is +consistent +inconsistent", out)
    assert re.search(r": 0 by logical time, [1-9]\d* by wall clocks", out)
    assert '"kind":"checkpoint"' in (lab.dir / "run.html").read_text()


@pytest.mark.parametrize("words, cause", [
    (["demo", "-n", "65"], "between 1 and 64"),
    (["demo", "--duration", "soon"], "length of time"),
    (["demo", "-a", "paxos"], "maekawa"),
    (["demo", "--delay", "4s", "--jitter", "2s"], "give less"),
    (["crash", "--hold", "1s"], "does not run"),
    (["clocks", "--min-delay", "5ms"], "above --delay"),
    (["crash", "-n", "2"], "majority"),
    (["producer-consumer", "-a", "none"], "none"),
])
def test_a_wrong_value_is_one_line_and_exit_64(lab, words, cause):
    demo = lab.run(*line(lab, *words))
    assert demo.code == 64
    assert cause in demo.err.splitlines()[-1]
    assert not lab.survivors()


def test_launch_sh_explains_itself_before_it_installs_or_builds(lab):
    assert "producer-consumer" in lab.run(ROOT / "launch.sh", "--help", check=True).out
    unknown = lab.run(ROOT / "launch.sh", "dmeo")
    assert (unknown.code, unknown.err.count("\n")) == (64, 1)
