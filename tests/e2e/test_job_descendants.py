"""A job's descendants are dead before its lock moves on, also where they are hard to find or to signal."""
import os
import sys
from pathlib import Path

import pytest

from harness import RAA, alive, wait_until
from jobs import CHECKED, SANITIZED, STUBBORN, hold, queue, supervisor_of

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="being another user needs root")

# Who may make no cgroup, so that only the search is left.
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--groups=daemon"]

# As ssh-agent does, it makes itself undumpable, which under hidepid hides it from its own user.
HIDES = """import ctypes, os, signal, time
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
os.setsid()
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    print("inside", flush=True)
time.sleep(600)
"""


@pytest.fixture
def group(lab):
    lab.dir.chmod(0o777)
    lab.run("cp", RAA, lab.dir, check=True)
    return lab.group(3, "--socket-group", "daemon", lease="2s")


def lock_line(node, lock, line):
    return [node.lab.dir / "raa", "lock", "--node", node.socket, lock, "sh", "-c", line]


def strike(fault, node, fronts):
    if fault == "node":
        return node.freeze()  # a dead one would give `raa lock` a descriptor back
    for front in fronts:
        supervisor_of(front).kill()


def own_cgroup(pid):
    """Its directory in the unified hierarchy. Skips the test where there is none to write to."""
    lines = Path(f"/proc/{pid}/cgroup").read_text().splitlines()
    for mount in ("/sys/fs/cgroup", "/sys/fs/cgroup/unified"):
        for path in (Path(mount + line[3:]) for line in lines if line.startswith("0::")):
            if os.access(path / "cgroup.procs", os.W_OK):
                return path
    pytest.skip("this user may make no cgroup")


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs descriptors of its own")
@pytest.mark.parametrize("fault", ["node", "supervisor"])
def test_with_few_descriptors_a_job_is_either_not_run_or_ended(lab, group, fault):
    holders = {f"x{limit}": lab.start("prlimit", f"--nofile={limit}:", *AS_NOBODY,
                                      *lock_line(group[0], f"x{limit}", "ulimit -n 64; " + STUBBORN))
               for limit in range(9, 15)}
    wait_until(lambda: all(holder.out or not holder.running for holder in holders.values()), "each to start")
    running = {lock: holder for lock, holder in holders.items() if holder.out}
    refused = [holder for holder in holders.values() if not holder.out]
    assert running and refused
    waiters = [queue(group[1], lock) for lock in running]
    strike(fault, group[0], running.values())
    assert {waiter.wait() for waiter in waiters} == {0}
    assert {holder.wait() for holder in running.values()} == {75}
    assert all(holder.code == 74 and "open files" in holder.err for holder in refused)


@pytest.mark.parametrize("fault", ["node", "supervisor"])
def test_a_descendant_that_proc_hides_is_ended(lab, group, fault):
    unshared = ["unshare", "--pid", "--fork", "--mount", "sh", "-ec"]
    mount = "mount -t proc -o hidepid=2 proc /proc"
    if lab.run(*unshared, mount).code != 0:
        pytest.skip("cannot mount a /proc in a PID namespace")
    (lab.dir / "hides.py").write_text(HIDES)
    line = CHECKED + f"{sys.executable} hides.py & until [ -e go ]; do sleep 0.05; done; kill -9 $PPID; wait"
    holder = lab.start(*unshared, mount + '; "$@" || echo exit $?; exec sleep 600', "sh", *AS_NOBODY,
                       *lock_line(group[0], "x", line))
    holder.wait_for("^inside")
    waiter = group[1].start_client("lock", "x", "-c", CHECKED + "true")
    group[0].kill() if fault == "node" else (lab.dir / "go").touch()
    assert waiter.wait() == 0
    holder.wait_for("^exit 75")
    assert "the command was ended" in holder.err


@pytest.mark.parametrize("fault", ["node", "supervisor"])
def test_the_cgroup_ends_a_process_that_no_signal_of_ours_may(lab, group, fault):
    ours = own_cgroup(os.getpid())
    line = CHECKED + "setpriv --reuid=nobody sh -c 'echo inside; exec sleep 600' & wait"
    holder = lab.start("setpriv", "--bounding-set=-kill", *lock_line(group[0], "x", line))
    holder.wait_for("^inside")
    waiter = queue(group[1], "x")
    strike(fault, group[0], [holder])
    assert (waiter.wait(), holder.wait()) == (0, 75)
    assert not list(ours.glob(f"raa-lock-{holder.pid}-*"))


def test_no_cgroup_outlives_its_job(lab):
    node, = lab.group(1)
    ours = own_cgroup(os.getpid())
    holder = hold(node, "x")
    supervisor = supervisor_of(holder)
    job, = supervisor.children()
    abandoned = own_cgroup(job.pid)
    assert abandoned.parent == ours
    holder.freeze()
    supervisor.suspend()
    holder.signal(9)
    supervisor.kill()
    holder.wait()
    wait_until(lambda: not alive(job.pid), "the job to die")

    done = node.client("lock", "-o", "x", "-c", "sleep 600 & echo $!")
    assert own_cgroup(int(done.out)) == ours and alive(int(done.out))
    assert not abandoned.exists() and not list(ours.glob(f"raa-lock-{done.pid}-*"))


# Few machines let a test set these limits, so this makes every cgroup seem to have the files in ./limits.
SHOWS_LIMITS = """#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int open(const char* path, int flags, ...) {
    char ours[4096];
    if (strncmp(path, "/sys/fs/cgroup/", 15) == 0) {
        snprintf(ours, sizeof ours, "limits%s", strrchr(path, '/'));
        if (access(ours, F_OK) == 0) path = ours;
    }
    return syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
}
"""


@pytest.mark.skipif(SANITIZED, reason="a sanitizer must be the first library")
def test_a_job_stays_in_a_cgroup_whose_limits_it_would_not_see_from_below(lab):
    own_cgroup(os.getpid())
    node, = lab.group(1)
    lab.run("cc", "-shared", "-fPIC", "-o", "limits.so", "-xc", "-", input=SHOWS_LIMITS, check=True)
    (lab.dir / "limits").mkdir()
    none = {"memory.max": "max", "memory.high": "max", "cpu.max": "max 100000"}
    for limit in ({}, {"memory.max": "536870912"}, {"memory.high": "536870912"}, {"cpu.max": "50000 100000"}):
        for file, value in (none | limit).items():
            (lab.dir / "limits" / file).write_text(value + "\n")
        done = node.client("lock", "x", "cat", "/proc/self/cgroup", env={"LD_PRELOAD": lab.dir / "limits.so"})
        assert (done.out == Path("/proc/self/cgroup").read_text()) == bool(limit), limit


def test_what_the_calling_shell_had_started_is_spared(lab, group):
    holder = lab.start(*AS_NOBODY, "sh", "-c", 'sleep 600 & echo $! >earlier; exec "$@"', "sh",
                       *lock_line(group[0], "x", STUBBORN))
    holder.wait_for("^inside")
    waiter = queue(group[1], "x")
    supervisor_of(holder).kill()
    assert (holder.wait(), waiter.wait()) == (75, 0)
    assert "the command was ended" in holder.err and alive(int((lab.dir / "earlier").read_text()))
