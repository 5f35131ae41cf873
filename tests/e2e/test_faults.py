"""Crashes, freezes and clean stops of real nodes.

With `pytest -s`, the hand-over test prints its times, for RAA_ROUNDS rounds.
"""
import os
import statistics
import time

import pytest

from harness import alive, wait_until
from harness.wire import Connection


def test_a_killed_node_rejoins_with_the_same_line(lab):
    group = lab.group(3, start=False)
    for index, node in enumerate(group):
        node.peers = group.addresses[:index]  # so the first knows nobody
    group.start().wait_ready()
    tokens = []
    for node in group:
        tokens.append(int(node.restart().wait_ready().client("lock", "x", "-c", "echo $RAA_TOKEN").out))
    assert tokens == sorted(set(tokens))


def test_without_a_majority_nothing_is_granted_until_it_is_back(lab):
    a, b, c = lab.group(3)
    b.kill()
    c.kill()
    a.process.wait_for("majority")
    wait_until(lambda: a.client("status").code == 69)
    assert a.client("lock", "-n", "x", "true").code == 69
    waiter = a.start_client("lock", "x", "true")
    assert a.client("lock", "-w", "300ms", "y", "true").code == 69
    assert waiter.running
    b.start()
    assert waiter.wait() == 0


def test_the_loop_leaves_before_its_lease_is_lost(lab):
    a, b = group = lab.group(2, "--hold", "1h", loop=True)
    holder = wait_until(lambda: next((node for node in group if "enters" in node.process.out), None))
    (b if holder is a else a).freeze()
    holder.process.wait_for("leaves demo ")
    holder.process.wait_for("no majority")
    assert holder.process.out.count("enters") == 1


def test_a_second_signal_ends_a_node_that_waits_for_a_holder(lab):
    node, = lab.group(1, lease="4s")
    client = Connection(node)
    assert client.acquire("x")["type"] == "granted"
    wait_until(lambda: node.process.popen.terminate() or not node.process.running, interval=0.2)
    assert node.process.code == 0
    assert "without waiting" in node.process.err and "BYE" not in node.process.out


@pytest.mark.parametrize("fault", ["kill", "freeze", "stop"])
def test_the_lock_moves_on_once_the_job_is_dead(lab, fault):
    lease = float(os.environ.get("RAA_LEASE_SECONDS", 1))
    a, b, _ = lab.group(3, lease=lease)
    delays = []
    for _ in range(int(os.environ.get("RAA_ROUNDS", 1))):
        holder = a.start_client("lock", "x", "-c", "echo $$; exec sleep 600")
        job = int(holder.wait_for(r"\d+\n")[0])
        waiter = b.start_client("lock", "x", "-c", f"date +%s.%N; ! kill -0 {job}")
        wait_until(lambda: any(lock["waiters"] for lock in a.status()["locks"]))
        started = time.time()
        getattr(a, fault)()
        assert waiter.wait() == 0
        delays.append((float(waiter.out) - started) / lease)
        assert holder.wait() == 75 and not alive(job)
        b.process.wait_for("said BYE" if fault == "stop" else "lease has run out")
        assert fault != "stop" or (a.process.code == 0 and not a.socket.exists())
        a.thaw() if fault == "freeze" else a.start()
        a.wait_ready()
    print(f"\n{fault}: median {statistics.median(delays):.3f} L, worst {max(delays):.3f} L")
