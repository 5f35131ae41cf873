"""Crashes, freezes and clean stops of real nodes.

RAA_CHAOS_SECONDS lengthens the random run, and RAA_SEED repeats its choices. With `pytest -s`, the hand-over
test prints its times, for RAA_ROUNDS rounds.
"""
import os
import random
import statistics
import time

import pytest

from harness import PATIENCE, alive, wait_until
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


def test_the_loop_leaves_when_its_lease_is_lost(lab):
    a, b = group = lab.group(2, "--hold", "1h", loop=True)
    holder = wait_until(lambda: next((node for node in group if "enters" in node.process.out), None))
    (b if holder is a else a).freeze()
    holder.process.wait_for("leaves demo .*lease is lost")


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


# The kernel judges: a job that finds the file locked has met another. One in ten stays long enough for a
# fault to find it inside.
JOB = r"""exec 9>judge; flock -n 9 || { echo $RAA_TOKEN >>overlaps; exit; }
echo $RAA_TOKEN >>tokens
case $$ in *0) sleep 1.5 ;; *) sleep 0.05 ;; esac"""


def start_load(lab, node, lock):
    for name in ("tokens", "overlaps"):
        (lab.dir / name).touch()
    again_and_again = 'until [ -e enough ]; do raa lock -w 5 "$0" -c "$1" || sleep 0.2; done'
    return lab.start("sh", "-c", again_and_again, lock, JOB, env={"RAA_NODE": node.socket})


def numbers_in(path):
    return [int(word) for word in path.read_text().split()]


def test_the_judge_notices_jobs_that_do_not_exclude_each_other(lab):
    node, = lab.group(1)
    start_load(lab, node, "one")
    start_load(lab, node, "another")
    assert wait_until(lambda: numbers_in(lab.dir / "overlaps"))


@pytest.mark.parametrize("algorithm", ["ricart-agrawala", "lamport", "maekawa", "central"])
def test_random_kills_and_freezes_never_give_two_holders(lab, algorithm):
    seed = int(os.environ.get("RAA_SEED", random.randrange(10**9)))
    print(f"RAA_SEED={seed}")
    dice = random.Random(seed)
    group = lab.group(5, "-a", algorithm, state=True)
    for node in group:
        start_load(lab, node, "x")
    wait_until(lambda: numbers_in(lab.dir / "tokens"))

    def mend(node):
        node.thaw() if down.pop(node) == "freeze" else node.start()

    def jobs():
        return len(numbers_in(lab.dir / "tokens"))

    down, faults, jobs_among_faults = {}, 0, 0
    end = time.monotonic() + float(os.environ.get("RAA_CHAOS_SECONDS", 6))
    while time.monotonic() < end or faults < 3 or jobs_among_faults < 5:
        assert time.monotonic() < end + 3 * PATIENCE, f"only {jobs_among_faults} jobs ran among the faults"
        # Mostly a majority stays up, so that jobs run while the faults strike.
        if len(down) >= dice.choice([1, 2, 2, 3]):
            mend(dice.choice(list(down)))
        else:
            node = dice.choice([node for node in group if node not in down])
            assert node.process.running, f"{node.address} ended by itself"
            down[node] = dice.choice(["kill", "freeze", "kill", "freeze", "stop"])
            getattr(node, down[node])()
            faults += 1
        before = jobs()
        time.sleep(dice.uniform(0.05, 1.5))
        jobs_among_faults += jobs() - before
    for node in list(down):
        mend(node)
    (lab.dir / "enough").touch()

    # A lease of 1 s may lapse by itself on a loaded machine.
    for node in group.wait_ready():
        wait_until(lambda: node.client("lock", "x", "-c", JOB).code == 0, f"{node.address} to grant")
    tokens = numbers_in(lab.dir / "tokens")
    print(f"{algorithm}: {len(tokens)} jobs, {jobs_among_faults} of them among {faults} faults")
    assert len(tokens) >= jobs_among_faults + len(group)
    assert numbers_in(lab.dir / "overlaps") == []
    assert tokens == sorted(set(tokens))
