"""The demos of launch.sh, on the programs under test."""
import re
import signal
import sys

import pytest

from harness import ROOT, wait_until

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


def test_contention_takes_a_size_and_an_algorithm(lab):
    out = play(lab, "contention", "-n", 4, "-a", "maekawa", "--duration", "2.5s")
    assert set(re.findall(r"(P\d) +enters", out)) == {"P0", "P1", "P2", "P3"}
    assert '"verb":"VOTE"' in (lab.dir / "run.html").read_text()


def test_overlap_sets_off_the_alarm(lab):
    assert "found the overlap" in play(lab, "overlap", "--duration", "1s")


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


def test_uncontended_messages_on_real_nodes_equal_the_formulas(lab):
    out = play(lab, "compare", "--duration", "1s")
    measured = dict(re.findall(r"^([a-z-]+) .*? \d+ +(\d+\.\d) ", out, re.MULTILINE))
    assert measured == {"ricart-agrawala": "12.0", "lamport": "18.0", "maekawa": "6.0", "central": "3.0"}
    assert (lab.dir / "run-maekawa.html").exists()


def test_items_cross_the_ring(lab):
    out = play(lab, "producer-consumer", "--slots", 2, "--duration", "4s")
    assert int(re.search(r"ring of 2, once each and in order: (\d+)", out)[1]) > 2


def test_real_nodes_ten_seconds_apart_converge(lab):
    out = play(lab, "clocks", "--duration", "1s")
    skews = [(float(skew), float(error)) for skew, error in re.findall(r"([\d.]+) ±([\d.]+)", out)]
    assert skews[0][0] + skews[0][1] >= 10
    assert skews[-1][0] - skews[-1][1] < 0.05


def test_checkpoints_verify(lab):
    out = play(lab, "checkpoint", "--duration", "500ms")
    assert re.search(r"\bconsistent", out) and not re.search("inconsistent|NOT CONSISTENT", out)
    assert '"kind":"checkpoint"' in (lab.dir / "run.html").read_text()


@pytest.mark.parametrize("words, cause", [
    (["demo", "-n", "65"], "between 1 and 64"),
    (["demo", "--duration", "soon"], "length of time"),
    (["demo", "-a", "paxos"], "maekawa"),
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
