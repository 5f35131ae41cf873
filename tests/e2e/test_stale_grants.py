"""--at-least keeps no lock for a command that never ran."""
from harness import wait_until
from jobs import claims, hold, queue

LEASE = 2


def stale_grant(node, *options):
    """Returns a frozen `raa lock`, whose grant has expired unread."""
    holder = hold(node, "x")
    waiter = queue(node, "x", "--at-least", "1h", *options, line="echo ran")
    waiter.freeze()
    for child in waiter.descendants():
        child.suspend()
    holder.stop()
    wait_until(lambda: any(claim["age_us"] > 3 * LEASE * 1e6 for claim in claims(node, "x", "holders")),
               "the grant to expire", interval=0.2)
    return waiter


def thaw(waiter):
    for child in waiter.descendants():
        child.resume()
    waiter.thaw()


def test_a_waiter_does_not_queue_behind_its_own_stale_grant(lab):
    node, = lab.group(1, lease=LEASE)
    waiter = stale_grant(node)
    thaw(waiter)
    assert (waiter.wait(), waiter.out) == (0, "ran\n")
    assert node.client("lock", "-n", "x", "true").code == 1


def test_a_waiter_whose_time_has_run_out_lets_the_next_one_in(lab):
    node, = lab.group(1, lease=LEASE)
    waiter = stale_grant(node, "-w", 3 * LEASE)
    successor = queue(node, "x", line="echo inside; exec sleep 600")
    thaw(waiter)
    assert (waiter.wait(), waiter.out) == (1, "")
    successor.wait_for("inside")
