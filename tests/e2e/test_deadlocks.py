"""Cycles of nested `raa lock`s are named to their waiters, in status and on the dashboard."""
import json
import os
import signal

import pytest

from harness import MONITOR, PATIENT, wait_until
from jobs import claims, hold, queue


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, *PATIENT, lease="2s")


def nest(node, outer, inner, *options, gate=None):
    """Holds `outer`, and runs `raa lock INNER true` after go() for `gate`, or else for `outer`."""
    line = f"echo inside; until [ -e {gate or outer}.go ]; do sleep 0.02; done; raa lock {inner} true"
    return hold(node, outer, *options, line=line)


def go(node, *locks):
    for lock in locks:
        (node.lab.dir / f"{lock}.go").touch()


def cycles(node, lock):
    status = json.loads(node.client("status", lock, "--json").out)
    return [deadlock["cycle"] for deadlock in status.get("deadlocks", [])]


def test_two_hosts_nest_in_opposite_order(group):
    one, other = nest(group[0], "left", "right"), nest(group[1], "right", "left")
    go(group[0], "left")
    bystander = queue(group[2], "left")
    wait_until(lambda: claims(group[2], "right", "waiters"), "the first to nest")
    assert cycles(group[2], "right") == [] and "deadlock" not in one.err
    go(group[0], "right")
    for job in one, other:
        job.wait_for("deadlock: .* holds 'right' and waits for 'left'; .* holds 'left' and waits for 'right'")

    wait_until(lambda: "holds 'left' and waits for 'right'" in group[2].client("status").out, "the text")
    [cycle] = wait_until(lambda: cycles(group[2], "left"), "the JSON")
    assert [(wait["holds"], wait["lock"]) for wait in cycle] == [("right", "left"), ("left", "right")]
    assert cycles(group[2], "unrelated") == []
    pane = group[0].lab.pane(MONITOR, group[0].address)
    pane.wait_for(r"(?s)DEADLOCK.*holds right, waits for left.*holds left, waits for right")

    os.kill(cycle[0]["pid"], signal.SIGTERM)
    assert (one.wait(), bystander.wait()) == (0, 0)
    assert (one.err.count("deadlock"), bystander.err) == (1, "")
    wait_until(lambda: "DEADLOCK" not in pane.screen(), "the banner to go")


def test_a_job_asks_for_its_own_lock(group):
    job = group[0].start_client("lock", "own", "raa", "lock", "own", "true")
    job.wait_for("deadlock: .* holds 'own' and waits for 'own'")
    assert job.running
    job.stop()


def test_a_writer_that_is_not_nested_is_told_too(group):
    reader = nest(group[0], "table", "-s table", "-s")
    writer = queue(group[1], "table")
    # The reader's node must have seen the writer's request, to stamp its own behind it.
    assert wait_until(lambda: group[0].client("lock", "-ns", "table", "true").code, "the writer to lead") == 1
    go(group[0], "table")
    for job in reader, writer:
        job.wait_for("deadlock: .* waits for 'table', and is ahead; "
                     ".* holds 'table' and waits to share 'table'")
    writer.stop()
    assert reader.wait() == 0


def test_a_semaphore_is_stuck_only_once_every_slot_is(group):
    first = nest(group[0], "pool", "--limit 2 pool", "--limit", 2, "--label", "web:80")
    second = nest(group[1], "pool", "--limit 2 pool", "--limit", 2, gate="second")
    go(group[0], "pool")
    wait_until(lambda: any(it["age_us"] > 1e6 for it in claims(group[2], "pool", "waiters")), "a long wait")
    assert cycles(group[2], "pool") == [] and "deadlock" not in first.err

    pane = group[0].lab.pane(MONITOR, group[0].address, "--lock", "pool")
    screen = pane.wait_for(r"(?s)slot \d of 2 .*slot \d of 2 .*\n +next .*for one of 2 slots")
    assert "[web:80]" in screen and not any(word in screen for word in ("x00", "DEADLOCK", " then "))

    go(group[0], "second")
    for job in first, second:
        job.wait_for("deadlock: (.* holds 'pool' and waits for a slot of 'pool'){2}")
    wait_until(lambda: [len(cycle) for cycle in cycles(group[2], "pool")] == [2], "one cycle of both")
    pane.wait_for("DEADLOCK")
