"""`raa once` exits 0 only if its command's success was recorded before the lock moved on."""
import os
import signal

import pytest

from harness import Keys, alive, wait_until
from jobs import claims

WAITS = "echo inside $$; until [ -e go ]; do sleep 0.02; done"


@pytest.fixture(scope="module")
def node(shared_lab):
    return shared_lab.group(1, lease="4s", state=True)[0]


def start_once(caller, *options, name="job", line=WAITS):
    """Returns `raa once` and the pid of its command."""
    job = caller.start_client("once", "--key", "k", *options, name, "sh", "-c", line)
    return job, int(job.wait_for(r"^inside (\d+)")[1])


def let_it_succeed(lab, pid):
    (lab.dir / "go").touch()
    wait_until(lambda: not alive(pid), "the command to exit")


def start_rival(node):
    rival = node.start_client("once", "--key", "k", "job", "echo", "ran again")
    wait_until(lambda: claims(node, "job", "waiters"), "the rival to wait")
    return rival


def settled_group(lab, *options):
    group = lab.group(3, *options, lease="4s", state=True)
    assert group[0].client("status", "--wait", "25s", "--safe-to-restart").code == 0
    return group


@pytest.mark.parametrize("end", ["hand_over", "kill"])
def test_a_success_during_a_restart_is_recorded_when_the_node_is_back(lab, end):
    group = settled_group(lab)
    job, pid = start_once(group[0])
    rival = start_rival(group[1])
    getattr(group[0], end)()
    let_it_succeed(lab, pid)
    group[0].start()
    assert (job.wait(), job.err) == (0, "")
    assert (rival.wait(), rival.out) == (0, "")


@pytest.mark.parametrize("end", ["hand_over", "kill", "freeze"])
def test_a_remote_client_records_its_success_at_another_node(lab, end):
    keys = Keys(lab)
    key = keys.make("web")
    group = settled_group(lab, *keys.options)
    job, pid = start_once(key.at(*group))
    rival = start_rival(group[1])
    getattr(group[0], end)()
    let_it_succeed(lab, pid)
    assert (job.wait(), job.err) == (0, "")
    assert (rival.wait(), rival.out) == (0, "")


def test_a_success_that_is_recorded_after_the_lock_moved_on_is_75(lab):
    group = lab.group(3, lease="3s", state=True)
    job, pid = start_once(group[0])
    rival = start_rival(group[1])
    group[0].freeze()
    let_it_succeed(lab, pid)
    assert (rival.wait(), rival.out) == (0, "ran again\n")
    group[0].thaw()
    assert job.wait() == 75 and "may run again" in job.err


def test_leftovers_are_ended_while_the_record_waits_for_its_node(lab):
    group = lab.group(3, lease="2s", state=True)
    job, pid = start_once(group[0], line="exec 9>flock; flock 9; sleep 600 & " + WAITS)
    group[0].freeze()
    let_it_succeed(lab, pid)
    assert group[1].client("lock", "job", "flock", "-n", "flock", "true").code == 0
    assert job.wait() == 75


@pytest.mark.parametrize("cause", ["HUP", "TERM", "INT to its group", "--max-hold", "break"])
def test_a_command_that_exits_0_when_it_is_asked_to_end_is_75_and_runs_again(node, name, cause):
    # It has no child, so it is gone before `raa once` has looked at a signal that both of them got.
    os.mkfifo(node.lab.dir / name)
    job, _ = start_once(node, *(["--max-hold", "1s"] if cause == "--max-hold" else []), name=name,
                        line="trap 'exit 0' HUP TERM INT; echo inside $$; read line <>$RAA_LOCK")
    if cause == "break":
        node.client("break", name)
    elif cause == "INT to its group":
        os.killpg(job.pid, signal.SIGINT)
    elif cause != "--max-hold":
        job.signal(signal.Signals["SIG" + cause])
    assert (job.wait(), job.err.count("\n")) == (75, 1)
    assert node.client("once", "--key", "k", name, "echo", "ran again").out == "ran again\n"


def test_a_hup_that_the_command_ignores_does_not_spoil_its_success(node, name):
    # ALRM has the higher number, so it is passed on after the HUP.
    job, _ = start_once(node, name=name, line="trap '' HUP; trap 'exit 0' ALRM; " + WAITS)
    job.signal(signal.SIGHUP)
    assert job.stop(signal.SIGALRM) == 0
    assert node.client("once", "--key", "k", name, "echo", "ran again").output == ""
