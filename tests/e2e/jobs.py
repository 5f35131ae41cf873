"""Jobs to run under `raa lock`. The kernel checks for overlap, with a flock that outlives no process."""
from harness import RAA, wait_until

OVERLAP = 99

# Such a build is some ten times slower and larger, so the long tests do less with it.
SANITIZED = b"__asan_init" in RAA.read_bytes()

# The job's descendants inherit the flock, so it is free only once every one of them is dead.
CHECKED = f"exec 9>>overlap-$RAA_LOCK; flock -n 9 || exit {OVERLAP}; "

UNTIL_TOLD = CHECKED + "echo inside $RAA_TOKEN; until [ -e go-on ]; do sleep 0.05; done"

# Its grandchild ignores TERM and has left the session.
STUBBORN = CHECKED + """(setsid sh -c 'trap "" TERM; echo inside; while :; do sleep 1; done' &); sleep 600"""


def hold(node, lock, *options, line=CHECKED + "echo inside; exec sleep 600", **how):
    """Returns `raa lock` once its job has printed "inside"."""
    holder = node.start_client("lock", *options, lock, "sh", "-c", line, **how)
    holder.wait_for("^inside")
    return holder


def claims(node, lock, kind):
    """The "holders" or "waiters" of a lock."""
    return [claim for entry in node.status()["locks"] if entry["name"] == lock for claim in entry[kind]]


def queue(node, lock, *options, line=CHECKED + "date +%s.%N"):
    """Returns `raa lock` once it waits. By default its job prints when it started."""
    waiter = node.start_client("lock", *options, lock, "sh", "-c", line)
    wait_until(lambda: any(claim["pid"] == waiter.pid and "lamport" in claim
                           for claim in claims(node, lock, "waiters")), "it to wait")
    return waiter


def supervisor_of(front):
    """As a psutil process: the child of `raa lock` that is the job's parent."""
    return next(child for child in front.descendants() if child.ppid() == front.pid and child.children())


def nothing_remains(group):
    def clean():
        return all(not status["locks"] and status["remembered"] == 0
                   for status in (node.status() for node in group))

    wait_until(clean, "the nodes to forget every request")
