"""`raa lock` on a healthy group: its options, and a job that behaves as if it were not wrapped."""
import os
import random
import signal
import socket
import sys
import time

import psutil
import pytest

from harness import BRIEF_WAIT, PATIENT, RAA, alive, wait_until
from jobs import CHECKED, STUBBORN, claims, hold, nothing_remains, queue, supervisor_of

LEASE = 2

# Prints each signal, and ends a little after the first, so that a second would show.
COUNTS_SIGNALS = """
import signal, sys, time
wanted = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("inside", flush=True)
got = signal.sigtimedwait(wanted, 600)
while got:
    print("got", got.si_signo, flush=True)
    got = signal.sigtimedwait(wanted, 0.2)
sys.exit(7)
"""


@pytest.fixture(scope="module")
def group(shared_lab):
    (shared_lab.dir / "counts_signals.py").write_text(COUNTS_SIGNALS)
    return shared_lab.group(3, *PATIENT, lease=f"{LEASE}s")


def assert_released(group, name):
    """By the first node. `raa lock` does not wait long for a stalled node to read its release."""
    assert claims(group[0], name, "holders") == []
    assert group[1].client("lock", "-n", name, "true").code == 0


@pytest.mark.parametrize("line, code", [
    ("exit 0", 0), ("exit 1", 1), ("exit 42", 42), ("exit 255", 255),
    ("kill -TERM $$", 143), ("kill -KILL $$", 137), ("kill -INT $$", 130)])
def test_the_status_is_the_jobs(group, line, code):
    done = group[0].client("lock", "status", "-c", line)
    assert (done.code, done.output) == (code, "")


@pytest.mark.parametrize("command, code", [("no-such-program", 127), ("/etc/passwd", 126), ("/tmp", 126)])
def test_a_command_that_cannot_run_leaves_the_lock_free(group, name, command, code):
    done = group[0].client("lock", "--at-least", "1h", name, command)
    assert done.code == code
    assert command in done.err and done.err.count("\n") == 1
    wait_until(lambda: not claims(group[0], name, "holders"))  # The hour ends with a write to a majority.
    assert_released(group, name)


@pytest.mark.parametrize("dashes", [[], ["--"]])
def test_arguments_arrive_unchanged(group, dashes):
    words = ["a b", "", "*", "-v", "[a,b]", "status", "--", "-n", "--help", "-c", "é\n"]
    done = group[0].client("lock", "arguments", *dashes, "printf", "<%s>", *words)
    assert done.out == "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize("words", [
    "-xn x true", "-sw1.5 x true", "-e -w 500ms x -- true", "--nonblock --conflict-exit-code=9 x true",
    "--timeout 1 --shared x true", "x -w 3 true", "x -c true", "-c true x", "-- -x true", "-- -x -- true",
    "-- -x -c true", "-w 0 x true", "--nonb --time=1 --sha x true", "--label= x true",
    "--label -n x true", "-5 true", "-nc true x", "[a,b] true"])
def test_flocks_ways_to_write_options_work(group, words):
    done = group[0].client("lock", *words.split())
    assert (done.code, done.output) == (0, "")


@pytest.mark.parametrize("words, complaint", [
    ([], "name"), (["x"], "command"), (["x", "--"], "command"), (["", "true"], "255"),
    (["x" * 256, "true"], "256"), (["x", "-w"], "value"),
    (["-w", "soon", "x", "true"], "duration"), (["-w", "-1", "x", "true"], "negative"),
    (["-E", "256", "x", "true"], "255"), (["--bogus", "x", "true"], "--bogus"), (["-nq", "x", "true"], "-nq"),
    (["--sh", "x", "true"], "'--sh' is not an option"),
    (["x", "-c", "echo", "more"], "quote"), (["--node", "70000", "x", "true"], "70000"),
    (["--node", "/" + "x" * 200, "x", "true"], "107")])
def test_wrong_usage_is_one_line_and_64(group, words, complaint):
    done = group[0].client("lock", *words)
    assert (done.code, done.out, done.err.count("\n")) == (64, "", 1)
    assert complaint in done.err


def test_a_node_on_another_host_is_refused(lab):
    done = lab.run(RAA, "lock", "--node", f"elsewhere.invalid:{lab.port()}", "x", "true")
    assert done.code == 64 and "own host" in done.err


@pytest.mark.parametrize("command", ["lock", "status", "eventcount", "checkpoint"])
def test_help_has_examples(lab, command):
    assert "Examples:" in lab.run(RAA, command, "--help", check=True).out
    assert lab.run(RAA, command, "--version", check=True).out == lab.run(RAA, "--version").out


@pytest.mark.parametrize("words", ["lock x true", "status", "eventcount read x", "checkpoint take"])
def test_no_node_is_69(lab, words):
    port = lab.port()
    done = lab.run(RAA, "--node", port, *words.split())
    assert done.code == 69
    assert f"raa serve -l {port}" in done.err


def test_a_port_finds_its_socket_with_no_environment(lab):
    port = lab.port()
    node = lab.start(RAA, "serve", "-l", port, "-n", 1, "--lease", "1s", env={"TMPDIR": lab.dir})
    lab.run("env", "-i", RAA, "status", "--wait", "20s", "--node", port, check=True)
    lab.run("env", "-i", f"RAA_NODE=localhost:{port}", RAA, "lock", "x", "/bin/true", check=True)
    assert node.stop() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="being another user needs root")
def test_the_socket_is_for_its_user_and_group_alone(lab):
    node = lab.group(1, "--socket-group", "daemon")[0]
    lab.dir.chmod(0o755)
    lab.run("cp", RAA, lab.dir, check=True)
    as_nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup"]
    lock = [lab.dir / "raa", "lock", "--node", node.socket, "x", "true"]
    assert lab.run(*as_nobody, "--clear-groups", *lock).code == 77
    assert lab.run(*as_nobody, "--groups=daemon", *lock).code == 0


def test_the_job_gets_its_lock_and_a_rising_token(group):
    lock = "a/../b \x1b[2J é"
    outputs = [node.client("lock", lock, "-c", 'echo "$RAA_TOKEN $RAA_LOCK"').out for node in group * 2]
    assert {output.partition(" ")[2] for output in outputs} == {lock + "\n"}
    tokens = [int(output.split()[0]) for output in outputs]
    assert tokens == sorted(set(tokens)) and tokens[0] > 0


def test_binary_data_passes_through(group):
    data = random.Random(1).randbytes(1 << 20)
    assert group[0].client("lock", "binary", "cat", input=data).out_path.read_bytes() == data


def test_the_job_inherits_what_the_caller_had_and_no_more(group):
    caller = ("import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_IGN);"
              "signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.close(0); os.dup2(1, 7);"
              "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2]);"
              "os.execvp(sys.argv[1], sys.argv[1:])")
    for job in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        lock = [RAA, "lock", "--node", group[0].socket, "inherit"]
        plain, closed, wrapped = (
            group[0].lab.run(sys.executable, "-c", caller, *wrapper, *job, check=True).out.splitlines()
            for wrapper in ([], [*lock, "-o"], lock))
        assert closed == plain
        assert sorted(wrapped) == sorted(plain + (["10"] if job[0] == "ls" else []))


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to_raa_lock", "to_its_group"])
@pytest.mark.parametrize("number", ["TERM", "INT", "HUP", "QUIT", "USR1"])
def test_a_signal_reaches_the_job_once(group, name, number, send):
    number = signal.Signals["SIG" + number]
    holder = hold(group[0], name, line=CHECKED + f"exec {sys.executable} counts_signals.py",
                  preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    waiter = queue(group[1], name)
    send(holder.pid, number)
    assert (holder.wait(), holder.out) == (7, f"inside\ngot {number.value}\n")
    assert waiter.wait() == 0


def test_what_an_interrupted_job_leaves_is_ended_before_the_next_starts(group, name):
    holder = hold(group[0], name, line=STUBBORN)
    waiter = queue(group[1], name)
    assert holder.stop() == 143
    assert waiter.wait() == 0


def test_that_holds_when_the_job_exits_before_raa_lock_has_seen_the_signal(group, name):
    holder = hold(group[0], name, line="trap 'exit 3' TERM; " + STUBBORN + " & wait")
    waiter = queue(group[1], name)
    job = next(child for child in supervisor_of(holder).children() if os.getpgid(child.pid) == holder.pid)
    holder.freeze()
    os.killpg(holder.pid, signal.SIGTERM)
    wait_until(lambda: not job.is_running(), "the job to exit")
    holder.thaw()
    assert (holder.wait(), waiter.wait()) == (3, 0)


def test_without_a_proc_of_its_own_nothing_is_run(group, lab):
    unshared = ["unshare", "--pid", "--fork"]
    if lab.run(*unshared, "true").code != 0:
        pytest.skip("PID namespaces need root")
    # LeakSanitizer needs /proc too.
    done = lab.run(*unshared, RAA, "lock", "--node", group[0].socket, "x", "echo", "ran",
                   env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert (done.code, done.out) == (74, "") and "/proc" in done.err


def test_with_close_what_a_finished_job_leaves_runs_on_without_the_lock(group, name):
    daemon = int(group[0].client("lock", "-o", name, "-c", "sleep 600 & echo $!").out)
    assert_released(group, name)
    assert alive(daemon)


@pytest.mark.parametrize("victim", ["front", "group", "supervisor", "supervisor_of_stopped"])
def test_kill_9_ends_the_job_and_then_the_lock_moves_on(group, name, victim, record_property):
    holder = hold(group[0], name, line=STUBBORN)
    waiter = queue(group[1], name)
    pid = {"front": holder.pid, "group": -holder.pid}.get(victim) or supervisor_of(holder).pid
    if victim == "supervisor_of_stopped":
        os.killpg(holder.pid, signal.SIGSTOP)
        holder.freeze()
    killed = time.time()
    os.kill(pid, signal.SIGKILL)
    assert waiter.wait() == 0
    record_property("seconds", float(waiter.out) - killed)
    assert float(waiter.out) - killed < 0.7 * LEASE, "it waited for the lease to run out"
    assert holder.wait() == (75 if "supervisor" in victim else -signal.SIGKILL)


def test_stopped_processes_keep_the_lock(group, name):
    holder = hold(group[0], name, line="echo inside; until [ -e $RAA_LOCK.go ]; do sleep 0.05; done; exit 5")
    supervisor_of(holder).suspend()
    os.killpg(holder.pid, signal.SIGSTOP)
    assert group[1].client("lock", "-w", 1.5 * LEASE, name, "true").code == 1
    (group[0].lab.dir / f"{name}.go").touch()
    os.killpg(holder.pid, signal.SIGCONT)
    assert holder.wait() == 5


def test_a_stopped_waiter_never_runs_on_the_grant_that_it_slept_through(group, name):
    first = hold(group[0], name)
    sleeper = queue(group[1], name)
    sleeper.freeze()
    first.stop()
    second = hold(group[2], name)
    sleeper.thaw()
    wait_until(lambda: claims(group[1], name, "waiters"), "it to queue again")
    second.stop()
    assert sleeper.wait() == 0


def test_a_terminal_treats_the_job_as_its_own(group, lab):
    pane = lab.pane("env", "PS1=$ ", "HISTFILE=", "bash", "--norc", env={"RAA_NODE": group[0].socket})
    pane.keys("raa lock tty -c 'echo a$?; read a; echo got $a; read b; echo got $b; sleep 600'", "Enter")
    pane.wait_for("^a0")
    pane.keys("one", "Enter")
    pane.wait_for("^got one")
    pane.keys("C-z")
    pane.wait_for(r"Stopped.*\n(.*\n)?\$")
    assert group[1].client("lock", "-w", 1.2 * LEASE, "tty", "true").code == 1

    # In the background, reading stops it again.
    pane.keys("clear; set -b; bg", "Enter")
    pane.wait_for("&(.|\n)*Stopped")
    pane.keys("clear; fg", "Enter")
    pane.wait_for(r"\Araa lock")
    pane.keys("two", "Enter")
    pane.wait_for("^got two")
    pane.keys("C-c")
    pane.wait_for(r"^\$$")
    pane.keys("echo code $?", "Enter")
    pane.wait_for("^code 130")

    pane.keys("clear; for i in 1 2; do raa lock tty -c \"echo round $i; sleep 600\"; done", "Enter")
    pane.wait_for("^round 1")
    pane.keys("C-c")
    assert "round 2" not in pane.wait_for(r"^\$$")


def test_ctrl_c_reaches_the_job_once(group, lab):
    pane = lab.pane(RAA, "lock", "--node", group[0].socket, "ctrl-c", sys.executable, "-c", COUNTS_SIGNALS)
    pane.wait_for("^inside")
    pane.keys("C-c")
    assert pane.wait() == 7
    assert pane.screen().count("got 2") == 1


def test_a_closed_terminal_ends_the_job(group, lab):
    pane = lab.pane(RAA, "lock", "--node", group[0].socket, "hangup", "-c", "echo job $$; exec sleep 600")
    job = psutil.Process(int(pane.wait_for(r"^job \d+").split()[1]))
    pane.tmux("kill-server")
    assert group[1].client("lock", "hangup", "true").code == 0
    assert not alive(job.pid)


def test_tries_and_time_outs_fail_quietly_with_their_code(group, name):
    holder = hold(group[0], name)
    for node in group[:2]:
        for options, code in ((["-n"], 1), (["-sn", "-E", 9], 9), (["-w", BRIEF_WAIT, "-E", 0], 0)):
            done = node.client("lock", *options, name, "echo", "ran")
            assert (done.code, done.output) == (code, "")
    holder.stop()


def test_readers_share_and_do_not_starve_a_writer(group, name):
    readers = [hold(node, name, "-s", line="echo inside; exec sleep 600") for node in group[:2]]
    writer = queue(group[2], name, line="echo writer >>$RAA_LOCK")
    assert group[0].client("lock", "-sn", name, "true").code == 1
    late = queue(group[0], name, "-s", line="echo reader >>$RAA_LOCK")
    for reader in readers:
        reader.stop()
    assert (writer.wait(), late.wait()) == (0, 0)
    assert (group[0].lab.dir / name).read_text() == "writer\nreader\n"


def test_on_a_terminal_it_says_that_the_group_has_not_formed(lab):
    node = lab.group(3, start=False)[0].start()
    node.process.wait_for("waiting for")
    lab.pane(RAA, "lock", "--node", node.socket, "x", "true").wait_for("until every member has started")


def test_verbose_names_the_member_that_a_lock_waits_for(lab):
    node, _, silent = lab.group(3, "--patience", "never", lease="4s")
    silent.freeze()
    done = node.client("lock", "--verbose", "x", "true")
    assert done.code == 0 and f"no answer from {silent.address}" in done.err


def test_a_verbose_try_names_the_holder(group):
    holder = hold(group[0], "tried")
    assert f"pid {holder.pid} " in group[1].client("lock", "-n", "--verbose", "tried", "true").err


def test_status_and_verbose_say_who_holds_and_who_is_next(group):
    lock = "who\x1b[2J\n"
    holder = hold(group[0], lock, "--show-command", line="echo inside; exec sleep 600 # \x1b]0;")
    first = queue(group[1], lock, line="true")
    second = queue(group[2], lock, "--verbose", line="true")
    second.wait_for(f"pid {holder.pid} .*\n.* pid {first.pid} ")

    status = group[2].status()
    assert status["ready"] and status["time_us"] > 0 and status["messages"]["REQUEST"] >= 2
    assert [(member["address"], member["up"]) for member in status["members"]] == \
        [(address, True) for address in group.addresses]
    entry = next(entry for entry in status["locks"] if entry["name"] == lock)
    assert [claim["pid"] for claim in entry["holders"]] == [holder.pid]
    assert [claim["pid"] for claim in entry["waiters"]] == [first.pid, second.pid]
    assert entry["holders"][0]["host"] == socket.gethostname()
    assert entry["holders"][0]["user"] == psutil.Process().username()

    text = group[2].client("status").out
    assert f"pid {holder.pid} (sh -c echo inside" in text and status["members"][0]["version"] in text
    holder.stop()
    assert second.wait() == 0
    assert "after waiting" in second.err and f"pid {second.pid}" not in second.err
    assert "\x1b" not in text + second.err + group[2].client("status", "--json").out


def test_cron_on_three_hosts_runs_a_short_job_once(group, name):
    started = time.monotonic()
    codes = []
    for second, node in enumerate(group):
        time.sleep(max(0, started + second - time.monotonic()))
        codes.append(node.client("lock", "-n", "--at-least", "5s", name, "sleep", "0.1").code)
    assert codes == [0, 1, 1]
    assert group[1].client("lock", name, "true").code == 0
    assert time.monotonic() - started >= 5


@pytest.mark.parametrize("algorithm", ["ricart-agrawala", "lamport", "maekawa", "central"])
def test_each_algorithm_serves_raa_lock(lab, algorithm):
    group = lab.group(3, "-a", algorithm, *PATIENT, lease=f"{LEASE}s")
    assert bool(group[1].status()["quorum"]) == (algorithm in ("maekawa", "central"))

    # Twenty callers on one node, and ten on the others.
    (lab.dir / "sum").write_text("0")
    adders = [node.start_client("lock", "sum", "-c", CHECKED + "n=$(cat sum); echo $((n + 1)) >sum")
              for node in [group[0]] * 20 + group[1:] * 5]
    assert [adder.wait() for adder in adders] == [0] * 30
    assert (lab.dir / "sum").read_text() == "30\n"

    for attempt in range(3):
        tries = [node.start_client("lock", "-n", "-E", 9, f"try{attempt}", "sleep", 600) for node in group]
        wait_until(lambda: sum(not one.running for one in tries) >= 2, "two tries to fail")
        wait_until(lambda: claims(group[0], f"try{attempt}", "holders"), "the third to run")
        winner, = (one for one in tries if one.running)
        assert [one.code for one in tries if one is not winner] == [9, 9]
        winner.stop()

    readers = [hold(node, "read", "-s", line="echo inside; exec sleep 600") for node in group]
    assert group[0].client("lock", "-n", "read", "true").code == 1
    assert group[1].client("lock", "-w", BRIEF_WAIT, "read", "true").code == 1
    queue(group[2], "read").kill()
    for reader in readers:
        reader.stop()
    nothing_remains(group)
