"""Signals as containers, service managers and nohup send them, and grants whose command never ran."""
import contextlib
import os
import signal
import sys
import time

import psutil
import pytest

from harness import RAA, alive, wait_until
from jobs import SANITIZED, claims, hold, queue

# A handler, as signals that are blocked merge. It ends a while after the first, so that a second would show.
COUNTS_TERMS = """import os, signal, sys, time
name = sys.argv[1]
if name == "leader":
    os.setpgid(0, 0)
if name == "parent" and os.fork() != 0:
    time.sleep(600)
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
signal.signal(signal.SIGTERM, lambda *_: os.write(1, b"TERM\\n"))
print("inside", flush=True)
os.read(reader, 1)
time.sleep(0.5)
"""


@pytest.fixture(scope="module")
def node(shared_lab):
    (shared_lab.dir / "counts_terms.py").write_text(COUNTS_TERMS)
    return shared_lab.group(1, lease="4s")[0]


def as_pid_1(node, *words):
    unshared = ["unshare", "--pid", "--fork", "--mount-proc"]
    if node.lab.run(*unshared, "true").code != 0:
        pytest.skip("PID namespaces need root")
    outer = node.lab.start(*unshared, RAA, *words, env={"RAA_NODE": node.socket},
                           preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return outer, wait_until(outer.descendants, "its child")[0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_as_pid_1_a_waiter_ends_on_a_signal(node, name, number):
    hold(node, name)
    outer, waiter = as_pid_1(node, "lock", name, "echo", "ran")
    wait_until(lambda: claims(node, name, "waiters"), "it to wait")
    waiter.send_signal(number)
    assert (outer.wait(10), outer.out) == (128 + number, "")


def test_as_pid_1_other_commands_do_too(node, name):
    outer, waiter = as_pid_1(node, "eventcount", "await", name, 1)
    wait_until(lambda: waiter.name() == "raa" and waiter.connections("unix"), "it to ask")
    waiter.terminate()
    assert outer.wait(10) == 143


def test_as_pid_1_it_lists_only_others_as_ahead(node, name):
    holder = hold(node, name)
    twin = queue(node, name, line="true")
    outer, waiter = as_pid_1(node, "lock", "--verbose", name, "sh", "-c", "true")
    outer.wait_for(f"pid {holder.pid} .*\n.* pid {twin.pid} ")
    holder.stop()
    assert outer.wait() == 0 and f"pid {waiter.pid} " not in outer.err


def terminated_together(node, name, job, choose):
    """Returns a holder, and the pids that choose(holder) gave, which have had a TERM each.

    To `raa lock`, signals that are 0.1 s apart are two requests. So a sender that stalled starts afresh,
    whatever the job made of it.
    """
    for attempts_left in reversed(range(5)):
        holder = hold(node, name, line=f"exec {sys.executable} counts_terms.py {job}")
        pids = list(choose(holder))
        started = time.monotonic()
        signal_each(pids, signal.SIGTERM)
        if time.monotonic() - started < 0.1 or not attempts_left:
            return holder, pids
        holder.wait()


def signal_each(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("job", ["plain", "leader", "parent"])
def test_a_term_to_every_process_reaches_each_of_the_jobs_once(node, name, job, order):
    holder, pids = terminated_together(
        node, name, job, lambda front: order([front.pid, *sorted(it.pid for it in front.descendants())]))
    signal_each(pids, signal.SIGCONT)  # as `systemctl stop` does
    assert (holder.wait(), holder.out) == (143 if job == "parent" else 0, "inside\nTERM\n")


@pytest.mark.parametrize("chosen", [
    lambda process, front: process.name() == "raa",
    lambda process, front: "raa lock" in " ".join(process.cmdline()),
    lambda process, front: process.ppid() == front.pid,
    lambda process, front: process.ppid() == front.pid and process.children(),
], ids=["by_name", "by_command_line", "by_parent", "supervisor"])
def test_a_term_to_only_raas_processes_reaches_the_job_once(node, name, chosen):
    holder, _ = terminated_together(node, name, "plain", lambda front: [
        it.pid for it in [psutil.Process(front.pid), *front.descendants()] if chosen(it, front)])
    assert (holder.wait(), holder.out) == (0, "inside\nTERM\n")


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to_raa_lock", "to_its_group"])
@pytest.mark.parametrize("who, ignored", [("caller", "HUP"), ("caller", "INT"), ("job", "HUP")])
def test_an_ignored_signal_does_not_end_what_the_job_leaves(node, name, who, ignored, send):
    number = signal.Signals["SIG" + ignored]
    # ALRM has the higher number, so it is passed on after the other.
    line = (f"trap '' {ignored} ALRM; sleep 600 & trap 'exit 0' ALRM; echo inside $!; "
            "while :; do sleep 0.05; done")
    holder = hold(node, name, line=line, preexec_fn=lambda: signal.signal(
        number, signal.SIG_IGN if who == "caller" else signal.SIG_DFL))
    send(holder.pid, number)
    assert holder.stop(signal.SIGALRM) == 0
    assert alive(int(holder.out.split()[1]))


def is_free(node, name):
    return node.client("lock", "-w", "1s", name, "true").code == 0


def test_at_least_keeps_no_grant_that_came_with_a_signal(node, name):
    holder = hold(node, name)
    waiter = queue(node, name, "--at-least", "1h")
    waiter.freeze()
    holder.stop()
    wait_until(lambda: [it["pid"] for it in claims(node, name, "holders")] == [waiter.pid], "the grant")
    waiter.signal(signal.SIGTERM)
    waiter.thaw()
    assert (waiter.wait(), waiter.out) == (-signal.SIGTERM, "") and is_free(node, name)


def test_nor_one_that_ended_on_a_broken_stderr(node, name):
    reader, writer = os.pipe()
    os.close(reader)
    done = node.client("lock", "--verbose", "--at-least", "1h", name, "echo", "ran", stderr=writer)
    os.close(writer)
    assert (done.code, done.out) == (-signal.SIGPIPE, "") and is_free(node, name)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs descriptors of its own")
@pytest.mark.parametrize("limit", ["--nofile=6", "--nofile=8", "--sigpending=0"])
def test_nor_one_for_which_no_process_could_be_made(node, name, limit):
    done = node.lab.run("prlimit", limit, RAA, "lock", "--node", node.socket, "--at-least=1h", name, "true")
    assert done.code == 74 and is_free(node, name)
