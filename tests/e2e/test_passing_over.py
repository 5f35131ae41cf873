"""A group goes on granting while a minority is silent.

No test here reads a clock. What happens before the silent node is dropped has not waited for its lease.
"""
import pytest

from harness import BRIEF_WAIT, wait_until
from harness.wire import Connection
from jobs import CHECKED, hold, queue

LONG = "6s"
BUSY, UNAVAILABLE = 9, 69


def try_lock(node, lock):
    return node.client("lock", "-n", "-E", BUSY, lock, "true").code


def noted(node):
    """How many open requests it knows of."""
    connection = Connection(node)
    count = connection.call(type="inspect", id=1)["noted"]
    connection.close()
    return count


@pytest.mark.parametrize("fault, size", [("kill", 3), ("freeze", 3), ("cut", 5)])
def test_locks_that_a_silent_minority_is_not_using_are_granted(lab, fault, size):
    network = lab.network(size) if fault == "cut" else None
    group = lab.group(size, "--insecure", lease=LONG, hosts=network)
    silent, others = group[:size // 2], group[size // 2:]
    assert silent[0].client("lock", "used", "true").code == 0
    wait_until(lambda: not any(map(noted, others)), "the retained permission to be given up")
    for node in silent:
        network.isolate(node.host) if network else getattr(node, fault)()

    for node in others:
        assert node.client("lock", "used", "true").code == 0
        assert try_lock(node, node.address) == 0
    assert not any(node.drops() for node in others)


def test_a_try_tells_a_live_holder_from_a_silent_one(lab):
    a, b, c = lab.group(3, "--patience", BRIEF_WAIT, lease=LONG)
    hold(b, "live")
    silent = hold(c, "silent")
    assert [try_lock(a, "live") for _ in range(10)] == [BUSY] * 10

    c.freeze()
    assert try_lock(a, "silent") == UNAVAILABLE
    assert try_lock(a, "live") == BUSY
    assert try_lock(a, "free") == 0
    assert not a.drops()

    assert a.client("lock", "silent", "-c", CHECKED + "true").code == 0
    assert silent.wait() == 75
    wait_until(a.drops)


def test_members_may_differ_in_patience(lab):
    a, b, c = group = lab.group(3, lease=LONG, start=False)
    a.options += ["--patience", " Never "]
    b.options += ["--patience=0.25"]
    group.start().wait_ready()
    c.kill()
    stalled = queue(a, "x")
    assert b.client("lock", "y", "true").code == 0
    assert b.client("lock", "-w", "500ms", "x", "true").code != 0
    assert stalled.running and not a.drops()
    assert stalled.wait() == 0
    wait_until(a.drops)


@pytest.mark.parametrize("typed", ["soon", "-1", "", "100 parsecs"])
def test_a_patience_that_is_no_duration_is_refused(lab, typed):
    done = lab.run("raa", "serve", "-l", lab.port(), "-n", 1, "--patience", typed)
    assert done.code == 64
    assert "--patience" in done.err and "never" in done.err
