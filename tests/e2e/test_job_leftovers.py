"""What a command leaves running keeps its lock, as under flock, and is dead before a lost lock moves on."""
import os
import signal
import subprocess
import sys

import psutil
import pytest

from harness import RAA, Keys, alive, wait_until
from jobs import CHECKED, claims, hold, nothing_remains, queue

LEASE = 3

# It prints the pid of a leftover that works until the file "go" exists.
LEAVES_WORK = CHECKED + "(until [ -e $RAA_LOCK.go ]; do sleep 0.05; done) >/dev/null 2>&1 & echo $!; exit 3"

# Its leftover ignores TERM and has left the session. That one's child has only the flock, and not raa's
# descriptor.
STAYS = """import os, signal, subprocess
os.setsid()
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"], pass_fds=[9])
print("inside", flush=True)
child.wait()
"""
LEAVES_STUBBORN = CHECKED + f"{sys.executable} -c '{STAYS}' &"


@pytest.fixture(scope="module")
def keys(shared_lab):
    return Keys(shared_lab)


@pytest.fixture(scope="module")
def key(keys):
    return keys.make("web")


@pytest.fixture(scope="module")
def group(shared_lab, keys, key):
    return shared_lab.group(3, *keys.options, lease=f"{LEASE}s", state=True)


@pytest.fixture(params=["local", "remote"])
def caller(request, group, key):
    return group[0] if request.param == "local" else key.at(*group)


def kept_by_leftovers(node, lock):
    return wait_until(lambda: [it for it in claims(node, lock, "holders") if it.get("leftovers")],
                      "status to name the leftovers", timeout=10)


def leave_stubborn(caller, lock, *options):
    done = caller.client("lock", *options, lock, "sh", "-c", LEAVES_STUBBORN)
    assert done.code == 0
    wait_until(lambda: "inside" in done.out, "the leftover to settle")
    return done


def behind(lab, lock):
    """The supervisor and the deputy that a `raa lock` has left behind."""
    found = [it for it in lab.running(lock, LEAVES_STUBBORN) if it.name() == "raa" and it.num_threads() == 1]
    supervisor, deputy = sorted(found, key=lambda it: not it.children())
    return {"supervisor": supervisor, "deputy": deputy}


def test_raa_lock_returns_and_the_lock_stays_until_the_last_leftover_ends(group, caller, name):
    done = caller.client("lock", name, "sh", "-c", LEAVES_WORK)
    assert (done.code, done.err) == (3, "")
    assert group[1].client("lock", "-w", 1.3 * LEASE, name, "true").code == 1
    kept_by_leftovers(group[2], name)
    assert "now only by leftover processes of" in group[2].client("status", name).out

    waiter = queue(group[1], name)
    (group[0].lab.dir / f"{name}.go").touch()
    assert waiter.wait() == 0
    wait_until(lambda: not group[0].lab.running(name), "raa to exit")
    nothing_remains(group)


def test_a_running_command_is_no_leftover(group, name):
    done = group[0].client("lock", name, RAA, "status", "--json", name)
    assert '"holders":[{' in done.out and '"leftovers"' not in done.out.replace(name, "")


def test_raa_keeps_none_of_the_callers_descriptors(group, name):
    reader, writer = os.pipe()
    line = LEAVES_WORK.replace("2>&1", f"2>&1 {writer}>&-")
    holder = group[0].start_client("lock", name, "bash", "-c", line, pass_fds=[writer],
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    os.close(writer)
    out, _ = holder.popen.communicate(timeout=10)
    with open(reader) as extra:
        assert extra.read() == ""
    assert alive(int(out)) and kept_by_leftovers(group[1], name)


def test_a_leftover_under_nohup_outlives_its_terminal_with_the_lock(group, lab, name):
    pane = lab.pane(RAA, "lock", "--node", group[0].socket, name, "sh", "-c",
                    "trap '' HUP; sleep 600 </dev/null >/dev/null 2>&1 & echo $! >pid")
    assert pane.wait() == 0
    pane.tmux("kill-server")
    assert group[1].client("lock", "-w", "1s", name, "true").code == 1
    assert alive(int((lab.dir / "pid").read_text()))


def test_a_daemon_that_closes_its_descriptors_runs_on_without_the_lock(group, name):
    daemonise = "import subprocess; print(subprocess.Popen(['sleep', '600']).pid)"
    daemon = int(group[0].client("lock", name, sys.executable, "-c", daemonise).out)
    assert claims(group[0], name, "holders") == [] and alive(daemon)


@pytest.mark.parametrize("fault", ["kill", "freeze", "stop"])
def test_leftovers_are_dead_before_a_lost_lock_moves_on(lab, fault):
    group = lab.group(3, lease="2s")
    leave_stubborn(group[0], "x")
    waiter = group[1].start_client("lock", "x", "-c", CHECKED + "true")
    getattr(group[0], fault)()
    assert waiter.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("victim", ["supervisor", "deputy"])
def test_leftovers_end_with_either_process_that_guards_them(group, caller, name, victim, number):
    leave_stubborn(caller, name)
    kept_by_leftovers(group[1], name)
    waiter = queue(group[1], name)
    behind(group[0].lab, name)[victim].send_signal(number)
    assert waiter.wait() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="being another user needs root")
def test_with_no_cgroup_the_deputy_finds_them_by_their_descriptor(lab):
    lab.dir.chmod(0o777)
    lab.run("cp", RAA, lab.dir, check=True)
    node, = lab.group(1, "--socket-group", "daemon", lease="4s")
    done = lab.run("setpriv", "--reuid=nobody", "--regid=nogroup", "--groups=daemon", lab.dir / "raa", "lock",
                   "--node", node.socket, "x", "sh", "-c", LEAVES_STUBBORN, check=True)
    wait_until(lambda: "inside" in done.out, "the leftover to settle")
    kept_by_leftovers(node, "x")
    waiter = queue(node, "x")
    behind(lab, "x")["supervisor"].kill()
    assert waiter.wait() == 0


def test_as_pid_1_it_kills_them_and_frees_the_lock(group, name):
    lab, unshared = group[0].lab, ["unshare", "--pid", "--fork", "--mount-proc"]
    if lab.run(*unshared, "true").code != 0:
        pytest.skip("PID namespaces need root")
    assert lab.run(*unshared, RAA, "lock", "--node", group[0].socket, name, "sh", "-c", LEAVES_WORK).code == 3
    past, = group[0].client("history", "--json", name).json_lines()
    assert past["reason"] == "released"


def test_a_break_ends_leftovers(group, caller, name):
    leave_stubborn(caller, name)
    assert "leftover" in group[1].client("break", name).out
    assert group[1].client("lock", name, "-c", CHECKED + "true").code == 0


def test_max_hold_ends_leftovers(group, name):
    leave_stubborn(group[0], name, "--max-hold", "2s")
    assert group[1].client("lock", name, "-c", CHECKED + "true").code == 0


def test_max_hold_ends_leftovers_while_raa_lock_is_stopped(group, name):
    go = group[0].lab.dir / f"{name}.go"
    job = hold(group[0], name, "--max-hold", "3s",
               line=CHECKED + f"echo inside; until [ -e {go} ]; do sleep 0.05; done; sleep 600 &")
    job.freeze()
    go.touch()
    assert group[1].client("lock", "-w", "20s", name, "-c", CHECKED + "true").code == 0


def test_at_least_goes_on_after_the_leftovers(group, name):
    done = group[0].client("lock", "--at-least", "1h", name, "sh", "-c", LEAVES_WORK)
    assert "kept_us" not in kept_by_leftovers(group[1], name)[0]
    psutil.Process(int(done.out)).kill()
    holder, = wait_until(lambda: [it for it in claims(group[1], name, "holders") if "kept_us" in it])
    assert "leftovers" not in holder
    assert group[1].client("break", name).code == 0


def test_leftovers_keep_a_slot_and_every_other_lock(group, name):
    group[0].client("lock", "--limit", "2", "--also", f"{name}.2", name, "sh", "-c", LEAVES_WORK)
    assert group[1].client("lock", "--limit", "2", name, "printenv", "RAA_SLOT").out != (
        f"{kept_by_leftovers(group[1], name)[0]['slot']}\n")
    assert kept_by_leftovers(group[1], f"{name}.2")


@pytest.mark.parametrize("inner", ["--reentrant $RAA_LOCK", "$RAA_LOCK.inner"])
def test_what_a_nested_command_leaves_keeps_the_outer_lock(group, name, inner):
    assert group[0].client("lock", name, "-c", f"raa lock {inner} sh -c '{LEAVES_WORK}'").code == 3
    assert kept_by_leftovers(group[1], name)


def test_once_records_a_success_when_the_command_ends(group, name):
    assert group[0].client("once", "--key", "k", name, "-c", LEAVES_WORK.replace("exit 3", "true")).code == 0
    assert kept_by_leftovers(group[1], name)
    second = group[1].start_client("once", "--key", "k", name, "echo", "ran")
    (group[0].lab.dir / f"{name}.go").touch()
    assert (second.wait(), second.out) == (0, "")


def test_leftovers_keep_their_lock_through_a_restart_of_the_node(lab):
    group = lab.group(3, lease="4s", state=True)
    group[0].client("status", "--wait", "30s", "--safe-to-restart")
    done = group[0].client("lock", "x", "sh", "-c", LEAVES_WORK)
    before, = kept_by_leftovers(group[1], "x")
    group[0].hand_over()
    group[0].start().wait_ready()
    after, = kept_by_leftovers(group[0], "x")
    assert after["token"] == before["token"] and alive(int(done.out))
