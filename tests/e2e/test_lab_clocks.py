"""Clocks, cuts and eventcounts in raa-lab's scripts."""
import re
from xml.etree import ElementTree

import pytest

from test_lab import play, texts

# Its events have the times 1 and 2 at A, 1 at C, 3 and 4 at B, and 5 at C.
CHAIN = """algorithm none
event A a
send A B m1
event C e
deliver A B m1
send B C m2 as d
deliver B C as f
"""


@pytest.mark.parametrize("lines, fact", [
    ("expect before e m1", "e [0,0,1] and m1 [2,0,0] are concurrent"),
    ("expect before f send(m1)", "m1 [2,0,0] happened before"),
    ("expect concurrent A receive(M1)", "a [1,0,0] happened before receive(m1) [2,1,0]"),
    ("expect concurrent d m2", "they are one event"),
    ("cut a d\nexpect consistent", "the cut has the receipt, but not the sending, of m1 from A to B"),
    ("cut m1 d e\nexpect inconsistent", "the cut is consistent"),
    ("advance B x\nexpect count x 1", "x is 0"),
    ("advance A\nexpect knows B 1", "it knows that count is at least 0")])
def test_a_false_expectation_is_told_and_drawn(lab, lines, fact):
    done = play(lab, CHAIN + lines, "--svg", "p.svg")
    failure, = re.findall("^FAILED.*", done.out, re.MULTILINE)
    assert done.code == 1 and fact in failure and failure in texts(lab.dir / "p.svg")


def test_the_picture_has_names_both_clocks_and_cuts(lab):
    assert play(lab, CHAIN + "cut a d\ncheckpoint 3", "--svg", "p.svg").code == 0
    assert {"a", "f", "5", "[2,2,2]", "m2 @4", "cut: inconsistent", "checkpoint 3: consistent"} <= set(
        texts(lab.dir / "p.svg"))


def test_a_checkpoint_that_is_announced_is_taken_as_the_clocks_reach_it(lab):
    header, steps = CHAIN.split("\n", 1)
    out = play(lab, f"{header}\ncheckpoint 3\n{steps}event A late\nexpect consistent").out
    saves = [(step.split("\n")[0], re.findall(r"(\w) saved", step)) for step in re.split(r"\n +\d+\. ", out)]
    assert [save for save in saves if save[1]] == [
        ("deliver A B m1", ["B"]), ("deliver B C as f", ["C"]), ("event A late", ["A"])]
    assert "not received inside: m1 from A to B.\n" in out


def test_a_checkpoint_needs_the_clock_update(lab):
    script = "algorithm none\nwithout clock-update\nevent A a\nsend A B m\ndeliver A B\ncheckpoint 2\n"
    assert play(lab, script + "expect inconsistent").code == 0


def test_ticking_after_the_event_gives_each_a_time_lower_by_one(lab):
    done = play(lab, "tick after\n" + CHAIN + "expect clock C 5", "--svg", "p.svg")
    assert done.code == 0 and "max(0, 1 + 1) = 2" in done.out
    assert {"m1 @1", "m2 @3"} <= set(texts(lab.dir / "p.svg"))
    assert "with the stamp (0,A)" in play(lab, "tick after\nrequest A").out


def test_an_await_ends_at_its_value_and_a_count_outlasts_its_keeper(lab):
    done = play(lab, """algorithm none
        await B full 2
        await A full 1
        advance C full
        deliver all
        expect waits B
        expect idle A C
        advance A full
        deliver all
        expect settled
        expect knows B full 2
        crash A
        restart A
        expect count full 2""")
    assert done.code == 0, done.out


def test_a_mistyped_eventcount_does_not_count_as_zero(lab):
    done = play(lab, "read B full\ndeliver all\nexpect count ful 0")
    assert done.code == 65 and "choose from full" in done.err


def test_no_arrow_runs_through_an_event_on_its_way(lab):
    play(lab, "algorithm none\nsend A C m\nevent B b\ndeliver A C", "--svg", "p.svg")
    circles = ElementTree.parse(lab.dir / "p.svg").findall("{*}circle")
    sent, between, received = (float(circle.get("cx")) for circle in circles[:3])
    assert abs((sent + received) / 2 - between) > float(circles[1].get("r"))
