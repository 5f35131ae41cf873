"""A lock that remote clients use does not wait for a dead node's lease, or for the group's."""
import json
import os
import signal

import pytest

from harness import Keys, wait_until
from jobs import CHECKED, UNTIL_TOLD, claims, hold

LEASE = 6  # seconds


@pytest.fixture
def fleet(lab):
    keys = Keys(lab)
    key = keys.make("web")
    return lab.group(3, *keys.options, lease=LEASE, state=True), key


def remote_waiter(remote, witness, *options):
    waiter = remote.start_client("lock", *options, "x", "-c", CHECKED + "echo $RAA_TOKEN")
    wait_until(lambda: any(claim["pid"] == waiter.pid for claim in claims(witness, "x", "waiters")))
    return waiter


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_the_lock_moves_on_before_its_holders_node_is_dropped(lab, fleet, fault):
    (first, second, third), key = fleet
    monitor = lab.monitor("--json", "--secret-file", lab.dir / "secret", second.address)
    job = hold(key.at(first), "x", line=UNTIL_TOLD)
    waiters = [remote_waiter(key.at(node), second) for node in (first, second, third)]
    wait_until(lambda: monitor.out.count('"event":"request"') == 4)

    getattr(first, fault)()
    (lab.dir / "go-on").touch()  # so a frozen node swallows the release, and the command is about to exit
    assert [client.wait() for client in (job, *waiters)] == [0] * 4
    assert (second.drops(), third.drops()) == (0, 0)

    token = int(job.out.split()[1])
    assert all(int(waiter.out) > token for waiter in waiters)
    record, = (record for record in map(json.loads, second.client("history", "--json", "x").out.splitlines())
               if record["token"] == token)
    assert (record["reason"], record["exit_code"]) == ("released", 0)
    first.kill()
    wait_until(lambda: monitor.out.count('"event":"exit"') >= 3)
    monitor.stop()
    summary = json.loads(monitor.out.splitlines()[-1])
    assert (summary["overlaps"], summary["token_faults"]) == (0, 0) and '"event":"aside"' in monitor.out


def test_a_local_waiter_on_a_dead_node_still_costs_its_lease(fleet):
    (first, second, _), key = fleet
    job = hold(key.at(second), "x")
    remote_waiter(first, second)
    waiter = remote_waiter(key.at(first), second)
    first.kill()
    job.stop()
    assert waiter.wait() == 0 and second.drops() == 1


def test_a_shorter_lease_frees_a_killed_clients_lock_sooner(lab, fleet):
    (first, second, _), key = fleet
    remote = key.at(first)
    usual, short = hold(remote, "y"), hold(remote, "x", "--lease", "2s")
    for process in [*usual.descendants(), *short.descendants()]:
        process.suspend()  # or one of them would release the lock
    for job in (usual, short):
        os.kill(job.pid, signal.SIGKILL)
    assert second.client("lock", "x", "true").code == 0
    assert claims(second, "y", "holders")

    refused = remote.client("lock", "--lease", "10ms", "x", "true")
    assert refused.code == 64 and "at least 200ms" in refused.err
