"""raa-lab play and check. The examples and the course's pages are run as they stand."""
import os
import re
import shutil
from xml.etree import ElementTree

import pytest

from harness import BUILD, ROOT
from harness.pages import Page
from jobs import SANITIZED

RAA_LAB = BUILD / "raa-lab"
EXAMPLES = ROOT / "node/lab/examples"
TIE = EXAMPLES / "tie.lab"


def play(lab, script, *options):
    (lab.dir / "script.lab").write_bytes(script.encode() if isinstance(script, str) else script)
    return lab.run(RAA_LAB, "play", "script.lab", *options)


def steps(text):
    return re.findall(r"^ *\d+\. (.*)", text, re.MULTILINE)


def texts(svg):
    return [element.text for element in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_each_example_gives_its_transcript(lab):
    scripts = sorted(EXAMPLES.rglob("*.lab"))
    assert TIE in scripts
    for script in scripts:
        done = lab.run(RAA_LAB, "play", "--brief", script)
        assert (done.code, done.err) == (1 if "# an overlap" in script.read_text() else 0, ""), script
        assert "FAILED" not in done.out, script
        if os.environ.get("RAA_REWRITE"):
            script.with_suffix(".txt").write_text(done.out)
        assert done.out == script.with_suffix(".txt").read_text(), script


@pytest.mark.skipif(SANITIZED, reason="whole searches take minutes there")
@pytest.mark.parametrize("name, folder", [("README", "."), ("lab", "node/lab"), ("grading", "node/lab"),
                                          ("answers", "node/lab")])
@pytest.mark.xdist_group("computing")
def test_the_page_shows_what_its_commands_print(lab, name, folder):
    shutil.copytree(ROOT / "node/lab", lab.dir / "node/lab")
    page, here = Page(f"docs/course/{name}.md"), lab.dir / folder
    for block in page.blocks("text"):
        if script := re.match(r"# (\S+\.lab)\n", block.text):
            (here / script[1]).write_text(block.text)
    assert page.steps
    for step in page.steps:
        done = lab.run("bash", "-c", step.command, cwd=here, timeout=300)
        assert step.shows(done.out, exactly=True), f"{step.command}\n{done.output}"
        assert done.code == (1 if re.search("^FAIL|OVERLAP", done.out, re.MULTILINE) else 0), step.command
    assert sorted(os.listdir(lab.dir / "node/lab/starter")) == sorted(os.listdir(ROOT / "node/lab/starter"))


def test_the_first_format_of_scripts_still_plays(lab):
    done = lab.run(RAA_LAB, "play", ROOT / "tests/samples/script-1.lab")
    assert done.code == 1 and "OVERLAP: A entered while B held the lock." in done.out


@pytest.mark.parametrize("claim, fact", [
    ("holds B", "A holds the lock"), ("holds nobody", "A holds the lock"), ("holds A B", "A holds the lock"),
    ("waits A", "the state of A is: (1,A) HOLDS"), ("idle C B", "the state of B is: (1,B) waits for A"),
    ("clock C 7", "it is 3"), ("queue A B", "the queue of A is (1,A) (1,B)"), ("deadlock", "there is none"),
    ("messages 8", "the count is 7"), ("settled", "the state of A is: (1,A) HOLDS")])
def test_an_expectation_that_fails_says_what_is_so(lab, claim, fact):
    done = play(lab, f"request A\nrequest B\ndeliver all\nexpect {claim}\nrelease A\n")
    assert done.code == 1 and f"FAILED at line 4, expect {claim}: {fact}\n" in done.out
    assert "release A" not in steps(done.out)


@pytest.mark.parametrize("script, line, advice", [
    ("request A\n\n# note\nrequets B", 4, "'requets' is not a command"),
    ("request D", 1, "there are A, B and C"),
    ("request A\r\ndeliver B A", 2, "no message is on its way from B to A; in flight: A->B REQUEST"),
    ("request A\ndeliver A B REPLY", 2, "oldest first: REQUEST"),
    ("request A\ndeliver A", 2, "write: deliver FROM TO"),
    ("request A\nrelease A", 2, "A does not hold"),
    ("request A\nnodes A B", 2, "before the first step"),
    ("nodes A a", 1, "taken"),
    ("nodes 27", 1, "1 to 26"),
    ("nodes \x1b[2J B", 1, r"'\x1b[2J' cannot be a name"),
    ("algorithm paxos", 1, "choose from ricart-agrawala"),
    ("version 2", 1, "version 1"),
    ("request A\nclock A 0", 2, "stamp twice"),
    ("clock A -1", 1, "not a number"),
    ("crash A\nrequest A", 2, "`restart A` first"),
    ("event A x\nsend A B X", 2, "'X' is taken"),
    ("event A x\nexpect before x y", 2, "no event has the name 'y' yet; the latest names are x"),
    ("event A x\nevent A y\ncut x y", 3, "a second event of A"),
    ("expect consistent", 1, "there is no cut yet"),
    ("expect after x y", 1, "choose from holds"),
    ("tick sometimes", 1, "before"),
    ("tick after\nrequest A\nclock A 0", 3, "give 1 or more"),
    ("request A\n" * 9, 9, "8 open requests"),
    ("nodes 1\n" + "clock A 1\n" * 2001, 2002, "at most 2,000 steps"),
    ("request A".encode("utf-16"), 1, "not UTF-8")], ids=lambda value: repr(value)[:24])
def test_a_wrong_line_is_named(lab, script, line, advice):
    done = play(lab, script)
    assert done.code == 65 and done.err.startswith(f"raa-lab: script.lab, line {line}: ")
    assert advice in done.err


def test_a_script_as_people_save_it_plays_the_same(lab):
    clean = play(lab, "title A run\nnodes A B\nrequest A\ndeliver A B\ndeliver all\nexpect holds A\n")
    messy = play(lab, "\ufeffTitle\u00a0A\u00a0run\nNodes A, B\r\n\r\n\tREQUEST\u00a0a \r\n"
                      "Deliver A->B#x\rdeliver ALL\r\nexpect holds a")
    assert (messy.code, messy.out.lower()) == (0, clean.out.lower())


@pytest.mark.parametrize("words, code", [
    ("play missing.lab", 74), ("play .", 74), ("play /dev/zero", 65), ("check --without sleep", 64),
    ("play script.lab --svg script.lab", 64), ("check -n 0", 64), ("check maekawa", 64),
    ("play script.lab --svg x.PDF", 64), ("check --save x.svg", 64),
    ("grade", 64),
    ("", 64)])
def test_misuse_is_refused_in_a_line(lab, words, code):
    (lab.dir / "script.lab").write_text("request A\n")
    done = lab.run(RAA_LAB, *words.split())
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)
    assert (lab.dir / "script.lab").read_text() == "request A\n"


def test_the_prompt_lists_undoes_and_saves(lab):
    (lab.dir / "old.lab").write_text("mine")
    typed = ["nodes P Q", "1", "request Q", "deliver P Q", "undo", "release P", "99", "2", "save old.lab",
             "save tie.lab", "save tie.svg", "save tie.pdf", "quit", "request P"]
    done = lab.run(RAA_LAB, "play", input="\n".join(typed), check=True)
    assert re.search(r"\[1\] +deliver P Q +REQUEST \(1,P\)\n +\[2\] +deliver Q P +REQUEST \(1,Q\)\n> 2",
                     done.out)
    assert done.err.count("\n") == 4 and (lab.dir / "old.lab").read_text() == "mine"
    assert "no .pdf files" in done.err and not (lab.dir / "tie.pdf").exists()
    again = lab.run(RAA_LAB, "play", "tie.lab", check=True)
    assert steps(again.out) == ["request P", "request Q", "deliver Q P"]
    assert "defers Q" in texts(lab.dir / "tie.svg")


def test_stepping_goes_a_message_at_a_time_and_undo_goes_back_in_the_script(lab):
    whole = steps(lab.run(RAA_LAB, "play", TIE).out)
    stepped = lab.run(RAA_LAB, "play", "--step", TIE, input="\n" * 5 + "undo\n" + "\n" * 20, check=True)
    assert steps(stepped.out) == whole[:5] + whole[4:]


def test_choosing_the_scripts_own_next_step_moves_the_script_on(lab):
    stepped = lab.run(RAA_LAB, "play", "--step", TIE, input="1\nREQUEST b\nundo\n" + "\n" * 20, check=True)
    assert steps(stepped.out)[2:] == steps(lab.run(RAA_LAB, "play", TIE).out)[1:]


def test_the_picture_stands_alone_and_names_stay_text(lab):
    play(lab, "title <script>&\nnodes <b> &amp\nrequest <b>\ndeliver all", "--svg=p.svg", "--html=p.html")
    labels = set(texts(lab.dir / "p.svg"))
    assert {"<script>&", "<b>", "&amp", "REQUEST @1", "REPLY @2", "enters", "holds"} <= labels
    assert not re.search("class=|style|var\\(", (lab.dir / "p.svg").read_text())
    page = (lab.dir / "p.html").read_text()
    assert "<b>" not in page and page.count("<script>") == 1


def test_a_vote_for_oneself_has_no_arrow_and_so_a_label(lab):
    lab.run(RAA_LAB, "play", EXAMPLES / "maekawa-inquire.lab", "--svg", "p.svg", check=True)
    labels = texts(lab.dir / "p.svg")
    assert (labels.count("requests, own vote"), labels.count("yields own vote")) == (3, 2)
    assert [label for label in labels if "defers" in label] == ["defers C"]


def test_the_prompts_help_fits_a_small_terminal(lab):
    shown = lab.run(RAA_LAB, "play", input="help\n", check=True).out.split("> help\n")[1].splitlines()
    assert len(shown) <= 24 and max(map(len, shown)) <= 80
    verbs = re.search("there are (.*)", play(lab, "dance").err)[1].split(", ")
    assert set(verbs) <= set(" ".join(shown).split())


# With two nodes. Maekawa's algorithm needs FIFO links from four on.
LESSONS = {"ricart-agrawala": ["deadlock", "out-of-order", None, None],
           "lamport": ["overlap", "overlap", "overlap", None],
           "maekawa": ["deadlock", None, None, "deadlock"],
           "central": [None, None, None, None]}


@pytest.mark.parametrize("algorithm", LESSONS)
def test_check_finds_which_rules_are_needed_and_its_counterexamples_replay(lab, algorithm):
    for rule, fault in zip(["tie-break", "clock-update", "fifo", "inquire"], LESSONS[algorithm]):
        saved = lab.dir / f"{rule}.lab"
        done = lab.run(RAA_LAB, "check", "-n2", "-a", algorithm, "--without", rule, "--save", saved)
        if fault is None:
            assert done.code == 0 and re.search(r"^PASS: \d+ states", done.out, re.MULTILINE), rule
            assert not saved.exists()
            continue
        assert done.code == 1 and f"FAIL ({fault})" in done.out, rule
        again = lab.run(RAA_LAB, "play", saved)
        assert again.code == 1 and steps(again.out) == steps(done.out)
        assert f"     {fault.upper().replace('-', ' ')}: " in again.out


def test_check_tries_smaller_groups_first(lab):
    done = lab.run(RAA_LAB, "check", "-n", "9", "-a", "lamport", "--without", "fifo", "--save", "small.lab")
    assert "FAIL (overlap) with 2 nodes" in done.out and "nodes A B\n" in (lab.dir / "small.lab").read_text()


@pytest.mark.skipif(SANITIZED, reason="whole searches take minutes there")
@pytest.mark.xdist_group("computing")
def test_check_finishes_four_nodes(lab):
    assert lab.run(RAA_LAB, "check", "-n", "4", timeout=300).out.splitlines()[-1].startswith("PASS")


def test_an_entry_after_an_eviction_says_whose_reply_it_lacks(lab):
    done = play(lab, "request A\ndeliver A B\ndeliver B A\nevict A C")
    assert "enters with (1,A): it has no REPLY from C" in done.out


def test_check_stops_at_its_bound(lab):
    done = lab.run(RAA_LAB, "check", "-n", "26", "--requests", "100", "--max-states", "500")
    assert done.code == 2 and "stopped at the bound of 500 states" in done.out
