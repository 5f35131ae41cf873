"""`raa lock` while nodes freeze, die and restart."""
import os
import time

import pytest

from harness import wait_until
from jobs import CHECKED, STUBBORN, hold, queue, supervisor_of

LEASE = 2

# Seconds that a loaded machine may add to a promised time.
SLACK = float(os.environ.get("RAA_SLACK", 0.6))


@pytest.fixture
def group(lab):
    return lab.group(3, lease=f"{LEASE}s")


@pytest.mark.parametrize("fault, leases", [("cut", 1.3), ("freeze", 1.3), ("kill", 1.3), ("stop", 0.25)])
def test_the_job_is_dead_before_the_lock_moves_on(lab, fault, leases, record_property):
    lease = 3  # KILL may follow TERM by an eighth of it, and a stall must not swallow that
    network = lab.network(3) if fault == "cut" else None
    group = lab.group(3, "--insecure", lease=lease, hosts=network)
    holder = hold(group[0], "x", line="trap 'echo TERM' TERM; " + STUBBORN + " & wait; sleep 600")
    waiter = queue(group[1], "x")
    if network:
        network.isolate(group[0].host)
    struck = time.time()
    if not network:
        getattr(group[0], fault)()
    assert (holder.wait(), waiter.wait()) == (75, 0)
    assert holder.out == "inside\nTERM\n"
    assert "lost the lock 'x'" in holder.err
    record_property("leases", (float(waiter.out) - struck) / lease)
    assert float(waiter.out) - struck < leases * lease + SLACK


def test_that_holds_with_raa_lock_and_its_supervisor_stopped(group):
    holder = hold(group[0], "x", line=STUBBORN)
    waiter = queue(group[1], "x")
    group[0].kill()
    holder.freeze()
    supervisor_of(holder).suspend()
    assert waiter.wait() == 0
    holder.thaw()
    assert holder.wait() == 75


def test_that_holds_with_nobody_reading_stderr(group):
    reader, writer = os.pipe()
    hold(group[0], "x", line="yes >&2 & " + STUBBORN, stderr=writer)
    waiter = queue(group[1], "x")
    group[0].kill()
    assert waiter.wait() == 0
    os.close(reader)
    os.close(writer)


def test_a_restarted_node_admits_nobody_beside_its_old_holder(group):
    holder = hold(group[0], "x", line=STUBBORN)
    waiter = queue(group[0].restart().wait_ready(), "x")
    wait_until(group[1].drops, "its predecessor to be dropped")
    holder.stop()
    assert waiter.wait() == 0


def test_a_node_that_restarts_too_late_does_not_revive_its_old_holder(group):
    holder = hold(group[0], "x", line=STUBBORN)
    group[0].kill()
    wait_until(lambda: "lost the lock" in holder.err, "the holder to give up")
    group[0].start()
    assert group[0].client("status", "--wait", "20s").code == 0
    assert group[0].client("lock", "x", "-c", CHECKED + "true").code == 0
    assert holder.wait() == 75


@pytest.mark.parametrize("fault", ["kill", "stop"])
def test_a_waiter_queues_again_when_its_node_restarts(group, fault):
    holder = hold(group[0], "x")
    patient = queue(group[1], "x", "-w", "1m")
    started = time.monotonic()
    hasty = queue(group[1], "x", "-w", 3 * LEASE)
    getattr(group[1], fault)()
    group[1].start()
    assert hasty.wait() == 1
    assert 3 * LEASE <= time.monotonic() - started < 3 * LEASE + 2 * SLACK
    assert holder.stop() == 143
    assert patient.wait() == 0


def test_a_waiter_gives_up_in_time_on_a_node_that_is_gone_or_frozen(group):
    hold(group[0], "x")
    waiters = [queue(node, "x", "-w", LEASE, "-E", 9) for node in group[1:]]
    group[1].kill()
    group[2].freeze()
    assert [waiter.wait() for waiter in waiters] == [69, 69]
    assert group[2].client("status").code == 69


def test_without_a_majority_only_an_endless_wait_goes_on(group):
    for node in group[1:]:
        node.freeze()
    wait_until(lambda: group[0].client("status").code == 69, "the lease to expire")
    assert group[0].status()["ready"] is False
    endless = group[0].start_client("lock", "x", "true")
    for options in (["-n"], ["-w", "200ms"]):
        done = group[0].client("lock", *options, "-E", 9, "x", "true")
        assert done.code == 69 and "majority" in done.err
    assert endless.running
    for node in group[1:]:
        node.thaw()
    assert endless.wait() == 0
