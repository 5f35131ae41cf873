"""raa-lab grade on a whole class, and on programs that have sockets of their own."""
import csv
import sys

import pytest

from harness import RAA, wait_until
from harness.pages import Page
from test_lab_grade import ANSWERS, BRIEFLY, RAA_LAB, python

pytestmark = pytest.mark.xdist_group("computing")

STARTER = (ANSWERS / "node.py").read_text()


def submit(lab, student, answer=None):
    folder = lab.dir / "submissions" / student
    folder.mkdir(parents=True, exist_ok=True)
    if answer is not None:
        source = (ANSWERS / f"{answer}.py").read_text().replace("from node import", "# uses")
        (folder / "node.py").write_text(STARTER.split("if __name__")[0] + source)
    return folder


def marks(lab):
    with open(lab.dir / "marks.csv", encoding="utf-8-sig", newline="") as sheet:
        return {row["submission"]: row for row in csv.DictReader(sheet)}


def test_a_lecturer_marks_a_class(lab):
    submit(lab, "Zoë, \"good\"", "ricart_agrawala")
    submit(lab, "ring", "token_ring")
    submit(lab, "undone", "node")
    submit(lab, "=1+1")
    submit(lab, ".git")
    (submit(lab, "loud") / "node.py").write_text("raise SystemExit('<script>\\n=2+2')")
    [command] = Page("docs/course/grading.md").section("Mark a class").blocks("sh")
    line = command.text.replace(" -- ", f" {' '.join(BRIEFLY)} -- ")
    done = lab.run("sh", "-c", line, timeout=600, check=True)
    assert "[5/5] undone: FAIL (overlap)" in done.out and "1 passed, 4 failed" in done.out
    rows = marks(lab)
    assert {name: row["fault"] for name, row in rows.items()} == {
        "'=1+1": "crash", 'Zoë, "good"': "", "loud": "crash", "ring": "message-count", "undone": "overlap"}
    assert all((lab.dir / row["page"]).is_file() == (row["verdict"] == "fail") for row in rows.values())
    page = (lab.dir / rows["loud"]["page"]).read_text()
    assert "&lt;script&gt;" in page and page.count("<script>") == 1

    submit(lab, "undone", "ricart_agrawala")
    lab.run("sh", "-c", line, timeout=600, check=True)
    assert marks(lab)["undone"]["verdict"] == "pass" and not (lab.dir / rows["undone"]["page"]).exists()


def test_a_submission_that_does_not_start_is_a_row(lab):
    (submit(lab, "a") / "node").write_text("not executable")
    submit(lab, "b")
    lab.run(RAA_LAB, "grade", "--class=submissions", "--csv=marks.csv", "--", "./node", check=True)
    assert [row["fault"] for row in marks(lab).values()] == ["no-start", "no-start"]


@pytest.mark.parametrize("words, code", [
    ("--class submissions", 64), ("--class missing --csv m.csv", 74),
    ("--class submissions/a --csv m.csv", 64), ("--class submissions --csv missing/m.csv", 74),
    ("--live --assignment lamport", 64), ("-n 3,x", 64)])
def test_misuse_is_refused_before_anything_runs(lab, words, code):
    submit(lab, "a")
    done = lab.run(RAA_LAB, "grade", *words.split(), "--", "touch", "ran")
    assert (done.code, done.err.count("\n")) == (code, 1) and not list(lab.dir.rglob("ran"))


def live(lab, *command, duration="4s"):
    done = lab.run(RAA_LAB, "grade", "--json", "--live", "--duration", duration, "--", *command)
    report, = done.json_lines()
    wait_until(lambda: not lab.survivors(), "its copies to end")
    return report


def test_raa_passes_live(lab):
    report = live(lab, RAA, "--lease=2s", "--hold=600ms", duration="12s")
    assert report["verdict"] == "pass" and min(report["entries"]) > 0 and "cannot show" in report["notes"][0]


# The kernel's flock stands in for an algorithm. `me` is the number of peers that the copy was given.
LOOP = """
import fcntl, sys, time
me, lock = len(sys.argv) - 3, open("lock", "w")
while True:
    print("The center wants to enter")
    {before}
    print("\\x1b[32mENTERING")
    time.sleep(0.03)
    print("Leaving", file=sys.stderr)
    {after}
    time.sleep(0.01)
"""
LOCK, UNLOCK = "fcntl.flock(lock, fcntl.LOCK_EX)", "fcntl.flock(lock, fcntl.LOCK_UN)"


@pytest.mark.parametrize("before, after, fault", [
    (LOCK, UNLOCK, None), ("pass", "pass", "overlap"), (LOCK, "time.sleep(600)", "deadlock"),
    ("time.sleep(600 * me)", "pass", "starvation"), (LOCK, UNLOCK + "; 1 / (me - 2)", "crash")])
def test_a_live_run_finds_what_it_can(lab, before, after, fault):
    report = live(lab, *python(LOOP.format(before=before, after=after)), duration="8s")
    assert (report["verdict"], (report["failure"] or {}).get("kind")) == ("fail" if fault else "pass", fault)


@pytest.mark.parametrize("right, unclear, hint", [
    ("Leaving", "Done", 'No node printed a line with "leave"'),
    ("The center wants to enter", "Waiting for replies, then entering", 'printed "enter" twice')])
def test_a_correct_program_is_not_accused_for_its_wording(lab, right, unclear, hint):
    report = live(lab, *python(LOOP.format(before=LOCK, after=UNLOCK).replace(right, unclear)))
    assert report["verdict"] == "incomplete" and hint in report["notes"][0]


def test_a_forgotten_flush_fails_in_any_environment(lab):
    unflushed = python(STARTER.replace("flush=True", "flush=False"))
    done = lab.run(RAA_LAB, "grade", "--timeout=1s", "--", *unflushed, env={"PYTHONUNBUFFERED": "1"})
    assert done.out.startswith("FAIL (hang)")


def test_a_silent_program_fails_live(lab):
    report = live(lab, sys.executable, "-c", "import time; time.sleep(600)", duration="1s")
    assert 'no node printed a line with "enter"' in report["failure"]["text"]
