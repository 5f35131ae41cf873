"""raa-lab grade, on the shipped answers, on typical mistakes made in them, and on programs that misbehave."""
import signal
import sys
from xml.etree import ElementTree

import pytest

from harness import BUILD, ROOT, wait_until

pytestmark = pytest.mark.xdist_group("computing")

RAA_LAB = BUILD / "raa-lab"
ANSWERS = ROOT / "node/lab/answers"
# A small effort keeps these tests quick, and long time limits keep a loaded machine out of the verdict.
BRIEFLY = ["--runs=40", "--max-states=1000", "--timeout=60s", "--duration=10m"]


def grade(lab, *command, options=()):
    done = lab.run(RAA_LAB, "grade", "--json", *BRIEFLY, *options, "--", *command, timeout=600,
                   env={"PYTHONPATH": ANSWERS})
    report, = done.json_lines()
    assert done.code == {"pass": 0, "fail": 1, "incomplete": 2}[report["verdict"]]
    return report


def python(source):
    return [sys.executable, "-SBc", source]


def altered(answer, right, wrong):
    source = (ANSWERS / f"{answer}.py").read_text()
    assert source.count(right) == 1
    return python(source.replace(right, wrong))


# Of three nodes: 2(N-1) and 3(N-1); the coordinator's own entries are free; so is the token's first.
@pytest.mark.parametrize("answer, cost", [("ricart_agrawala", 4), ("lamport", 6), ("central", 2),
                                          ("suzuki_kasami", 2.5), ("maekawa", 4), ("token_ring", None)])
def test_correct_designs_pass(lab, answer, cost):
    report = grade(lab, sys.executable, "-SB", ANSWERS / f"{answer}.py")
    assert (report["safety"], report["progress"], report["failure"]) == ("pass", "pass", None)
    assert report["messages_per_entry"]["uncontended"] == cost
    assert report["messages_per_entry"]["contended"] > 0
    assert report["runs"] == 40 and {search["nodes"] for search in report["searches"]} == {2, 3, 4, 5}


def test_a_correct_program_may_be_chatty_and_untidy(lab):
    report = grade(lab, *altered("ricart_agrawala", '"time": self.stamp})', """\
"time": self.stamp})
            print("x" * 100, file=__import__("sys").stderr)
            print(" \\r")"""))
    assert report["verdict"] == "pass"


def test_stamps_from_the_wall_clock_get_no_pass(lab):
    program = altered("ricart_agrawala", "stamp = self.clock", "stamp = __import__('time').time_ns()")
    report = grade(lab, *program)
    assert (report["verdict"], report["safety"]) == ("incomplete", "unknown")
    assert "in two ways" in report["notes"][0]


def test_a_clock_of_eight_bits_fails_in_the_long_schedule_and_its_inputs_replay(lab):
    program = altered("ricart_agrawala", "stamp = self.clock", "stamp = self.clock = self.clock % 256")
    failure = grade(lab, *program, options=["--save", "inputs"])["failure"]
    assert failure["kind"] == "overlap" and len(failure["counterexample"]) <= 120
    inputs = (lab.dir / f"inputs/node-{failure['counterexample'][-1]['node']}.jsonl").read_text()
    again = lab.run(*program, input=inputs, env={"PYTHONPATH": ANSWERS}, check=True)
    assert [line["type"] for line in again.json_lines()[-2:]] == ["enter", "done"]


def test_two_replies_are_enough_only_for_three_nodes(lab):
    program = altered("ricart_agrawala", "not self.awaited", "len(self.others) - len(self.awaited) == 2")
    assert grade(lab, *program, options=["-n3"])["verdict"] == "pass"
    assert grade(lab, *program, options=["-n", "3, 4"])["nodes"] == 4
    assert grade(lab, *program)["verdict"] == "fail"


@pytest.mark.parametrize("assignment", ["ricart-agrawala", "lamport", "maekawa"])
def test_only_the_algorithm_that_was_set_passes_an_assignment(lab, assignment):
    for answer in ["ricart_agrawala", "lamport", "maekawa", "central", "suzuki_kasami", "token_ring"]:
        report = grade(lab, sys.executable, "-SB", ANSWERS / f"{answer}.py",
                       options=["--assignment", assignment])
        assert report["assignment"] == ("pass" if answer.replace("_", "-") == assignment else "fail"), answer


def test_an_assignment_requires_the_order_of_requests(lab):
    # With no clock update, a node can outrank a request that it has answered. Other schedules would
    # first find the overlap to which that leads.
    program = altered("ricart_agrawala", 'max(self.clock, body["time"]) + 1', "self.clock")
    options = ["-n3", "--max-states=1", "--assignment=ricart-agrawala", "--seed=2"]
    assert grade(lab, *program, options=options)["failure"]["kind"] == "out-of-order"


TIE = '(self.stamp, self.me) < (body["time"], sender)'
# The right text, the wrong one, the fault, and the most steps that its counterexample may have.
MISTAKES = {
    "both reply on a tie": ("ricart_agrawala", TIE, 'self.stamp < body["time"]', "overlap", 10),
    "both defer on a tie": ("ricart_agrawala", TIE, 'self.stamp <= body["time"]', "deadlock", 10),
    "the clock for the stamp": ("ricart_agrawala", "(self.stamp, self.me)", "(self.clock, self.me)",
                                "overlap", 10),
    "the lower id always wins": ("ricart_agrawala", TIE, "self.me < sender", "overlap", 10),
    "stamps compared as text": ("ricart_agrawala", TIE,
                                '(str(self.stamp), self.me) < (str(body["time"]), sender)', "overlap", 70),
    "no clock update": ("ricart_agrawala", 'max(self.clock, body["time"]) + 1', "self.clock", "overlap", 16),
    "a holder replies": ("ricart_agrawala", 'self.state == "holding" or', "", "overlap", 10),
    "the deferred are forgotten": ("ricart_agrawala", "in self.deferred:", "in []:", "deadlock", 12),
    "the deferred are kept": ("ricart_agrawala", "self.deferred = []", "", "overlap", 35),
    "one reply is enough": ("ricart_agrawala", "self.awaited.discard(sender)", "self.awaited.clear()",
                            "overlap", 6),
    "no wait for acknowledgements": ("lamport", "(time, node) > ours", "True", "overlap", 2),
    "a release stays in the queue": ("lamport", "del self.queue[sender]", "pass", "deadlock", 14),
    "the newest is served first": ("central", "pop(0)", "pop()", "starvation", 30),
    "a grant to whoever wrote last": ("central", "self.queue.pop(0)", "[self.queue.pop(0), sender][1]",
                                      "stray-entry", 8),
    "the token is copied": ("suzuki_kasami", "self.token = None", "", "stray-entry", 10),
    "the token skips a node": ("token_ring", "(me + 1) % nodes", "(me + 1) % 2", "livelock", 14),
    "an exception": ("lamport", "self.queue[sender] = time", "pass", "crash", 8),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_typical_mistake_fails_with_a_short_counterexample(lab, mistake):
    answer, right, wrong, fault, longest = MISTAKES[mistake]
    report = grade(lab, *altered(answer, right, wrong))
    failure = report["failure"]
    assert failure["kind"] == fault and 0 < len(failure["counterexample"]) <= longest
    assert not any("did not happen again" in note for note in report["notes"])
    assert failure["text"] in ElementTree.fromstring(failure["svg"]).itertext()
    assert (fault == "crash") == ("KeyError" in "".join(failure["stderr"]))


def test_state_that_outlives_init_is_pointed_out(lab):
    source = "import node\nclass Node:\n    used = []\n    def __init__(self, *_): pass\n" \
             "    def request(self): self.used.append(1); len(self.used) > 2 or node.enter()\n" \
             "    def release(self): pass\nnode.serve(Node)"
    report = grade(lab, *python(source), options=["-n1"])
    assert report["verdict"] == "fail" and any("`init`" in note for note in report["notes"])


@pytest.mark.parametrize("starter", [[BUILD / "raa_lab_starter"],
                                     [sys.executable, "-SB", ROOT / "node/lab/starter/node.py"]],
                         ids=["c++", "python"])
def test_a_starter_speaks_the_protocol_and_lacks_only_exclusion(lab, starter):
    done = lab.run(RAA_LAB, "grade", "-n2", *BRIEFLY, "--html", "run.html", "--", *starter)
    assert done.code == 1 and done.out.startswith("FAIL (overlap): ") and "2.0 per entry" in done.out
    assert "-------->" in done.out
    assert "reply" in (lab.dir / "run.html").read_text()


DONE = """echo '{"type":"done"}'"""
SEND = """echo '{"type":"send","to":0,"body":0}'"""


@pytest.mark.parametrize("script, fault, said", [
    ("sleep 600 & wait", "hang", "flush stdout"),
    ("while :; do echo noise >&2; done", "hang", "did not end its answer"),
    ("echo oops >&2; exit 3", "crash", "exited with status 3"),
    ("kill -KILL $$", "crash", "killed by signal 9"),
    (r"printf 'hello \033[2J\377\n'; cat", "junk", r"printed 'hello \x1b[2J"),
    ("""echo '{"type":"send","to":3,"body":0}'; cat""", "junk", "from 0 to 2"),
    ("""echo '{"type":"send","to":1}'; cat""", "junk", 'no "body"'),
    ("""printf '{"type":"done"}\\n{"type":"enter"}\\n'; cat""", "junk", "must come last"),
    (f"echo '{'[' * 9000}'; cat", "junk", "nested"),
    ("cat /dev/zero", "flood", "more than 16384 bytes"),
    (f"while :; do {SEND}; done", "flood", 'no "done"'),
    (f"while read -r _; do for _ in $(seq 300); do {SEND}; done; {DONE}; done", "flood", "in flight"),
    (f"""while read -r _; do echo '{{"type":"enter"}}'; {DONE}; done""", "stray-entry", "no open request"),
], ids=lambda value: value[:24])
def test_a_program_that_misbehaves_gets_a_report_and_is_ended(lab, script, fault, said):
    failure = grade(lab, "sh", "-c", script, options=["--timeout=200ms"] * (fault == "hang"))["failure"]
    assert failure["kind"] == fault and said in failure["text"]
    wait_until(lambda: not lab.survivors(), "its processes to end")


def test_a_slow_program_does_not_pass_untried(lab):
    slow = altered("central", "self.queue: list[int] = []", "self.queue = []; __import__('time').sleep(0.2)")
    assert grade(lab, *slow, options=["--duration=300ms"])["failure"]["kind"] == "slow"


def test_an_interrupted_grader_leaves_nothing_running(lab):
    script = "read -r _; sleep 600 & touch started; wait"
    grader = lab.start(RAA_LAB, "grade", *BRIEFLY, "--", "sh", "-c", script)
    wait_until((lab.dir / "started").exists)
    assert grader.stop(signal.SIGINT) == -signal.SIGINT
    wait_until(lambda: not lab.survivors(), "its processes to end")


def test_a_missing_program_is_no_verdict(lab):
    done = lab.run(RAA_LAB, "grade", "--", "./missing")
    assert (done.code, done.out) == (127, "") and "cannot run './missing'" in done.err
