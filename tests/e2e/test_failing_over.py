"""Remote clients keep their locks when their node fails them, and never overlap."""
import collections
import contextlib
import os
import random
import signal
import time

import psutil
import pytest

from harness import PATIENCE, PATIENT, RAA, Keys, alive, wait_until
from jobs import CHECKED, STUBBORN, UNTIL_TOLD, claims, hold, queue
from workload import Workload

LEASE = 4  # seconds; a client has about a third of it to move, also on a loaded machine


def group_on_hosts(lab, size=3, lease=LEASE, clients=1):
    keys = Keys(lab)
    key = keys.make("web")
    network = lab.network(size + clients)
    return network, lab.group(size, *keys.options, hosts=network[:size], lease=lease, state=True), key


def loopback_group(lab, size=3, *options, lease=LEASE):
    keys = Keys(lab)
    key = keys.make("web")
    return lab.group(size, *keys.options, *options, lease=lease, state=True), key, keys


def remote_waiter(remote, witness):
    waiter = remote.start_client("lock", "x", "-c", CHECKED + "echo $RAA_TOKEN")
    wait_until(lambda: any(claim["pid"] == waiter.pid for claim in claims(witness, "x", "waiters")))
    return waiter


def held_only_elsewhere(witness, node):
    holders = claims(witness, "x", "holders")
    return holders and all(claim["node"] != node.address for claim in holders) and holders


@pytest.mark.parametrize("fault", ["kill", "freeze", "cut", "isolate", "drain", "stop"])
def test_a_job_on_a_host_with_no_node_keeps_its_lock_and_its_waiters_are_served(lab, fault):
    network, (first, witness, _), key = group_on_hosts(lab)
    remote = key.at(first, host=network[3])  # one address is enough
    job = hold(remote, "x", line=UNTIL_TOLD)
    token = int(job.out.split()[1])
    waiters = [remote_waiter(remote, witness) for _ in range(2)]
    assert {claim["node"] for claim in claims(witness, "x", "holders") + claims(witness, "x", "waiters")} \
        == {first.address}

    struck = time.monotonic()
    if fault == "cut":
        network.cut(network[3], first.host)
    elif fault == "isolate":
        for other in network[1:3]:
            network.cut(first.host, other)
    elif fault == "drain":
        assert first.client("drain").code == 0
    else:
        getattr(first, fault)()
    # By then the first node's claim has ended.
    holder, = wait_until(lambda: time.monotonic() > struck + 1.5 * LEASE
                         and held_only_elsewhere(witness, first))
    assert (holder["token"], holder["user"], holder["host"]) == (token, "web", network[3].ip)
    assert job.running and all(waiter.running and not waiter.out for waiter in waiters)

    (lab.dir / "go-on").touch()
    assert (job.wait(), job.err) == (0, "")
    assert [waiter.wait() for waiter in waiters] == [0, 0]
    assert all(int(waiter.out) > token for waiter in waiters)


def test_a_client_that_is_cut_off_from_every_node_ends_its_job_before_the_lock_moves_on(lab):
    network, group, key = group_on_hosts(lab, lease=2)
    job = hold(key.at(*group, host=network[3]), "x", line=STUBBORN)
    waiter = queue(group[1], "x")
    network.isolate(network[3])
    assert (job.wait(), waiter.wait()) == (75, 0)


def bridges(lab):
    """The processes that have the connections of `raa lock`."""
    found = []
    for process in lab.survivors():
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() == "raa-bridge" and process.num_threads() > 1:
                found.append(process)
    return found


def bridge_of(lab, front):
    bridge, = wait_until(lambda: len(found := bridges(lab)) == 1 and found)
    assert bridge not in front.descendants()
    return bridge


def test_a_closed_connection_is_no_release(lab):
    group, key, _ = loopback_group(lab, lease=2)
    job = hold(key.at(group[0]), "x", line=STUBBORN)
    waiter = queue(group[1], "x")
    bridge_of(lab, job).kill()
    assert (job.wait(), waiter.wait()) == (75, 0)


def test_a_stopped_job_keeps_its_lock_and_a_killed_command_frees_it_and_leaves_no_process(lab):
    (node,), key, _ = loopback_group(lab, 1)
    job = hold(key.at(node), "x")
    bridge = bridge_of(lab, job)
    os.killpg(job.pid, signal.SIGSTOP)
    wait_until(lambda: claims(node, "x", "holders")[0]["age_us"] > 1.2e6 * LEASE)
    job.kill()
    wait_until(lambda: not claims(node, "x", "holders") and not alive(bridge.pid))
    assert '"reason":"released"' in wait_until(lambda: node.client("history", "--json").out)


def test_a_waiter_that_is_interrupted_or_killed_does_not_stall_the_lock(lab):
    (node,), key, _ = loopback_group(lab, 1)
    job = hold(node, "x", line=UNTIL_TOLD)
    assert remote_waiter(key.at(node), node).stop(signal.SIGINT) == -signal.SIGINT
    wait_until(lambda: not claims(node, "x", "waiters"))
    victim = remote_waiter(key.at(node), node)
    bridge = bridge_of(lab, victim)
    victim.freeze()
    bridge.kill()
    wait_until(lambda: not [it for it in psutil.Process(node.process.pid).connections()
                            if it.raddr and it.laddr.port == node.port])
    (lab.dir / "go-on").touch()
    assert job.wait() == 0
    assert node.client("lock", "x", "true").code == 0
    assert "client_silent" not in node.client("history", "--json").out


def test_a_client_follows_a_change_of_members(lab):
    group, key, keys = loopback_group(lab, 1)
    job = hold(key.at(group[0]), "x", line=UNTIL_TOLD)
    newcomers = [lab.applicant(group[0]).start(*keys.options) for _ in range(3)]
    for newcomer in newcomers:
        assert group[0].client("member", "add", newcomer.address).code == 0
    assert newcomers[0].client("member", "remove", group[0].address).code == 0
    group[0].process.wait()
    assert held_only_elsewhere(newcomers[0], group[0])
    (lab.dir / "go-on").touch()
    assert job.wait() == 0


def test_a_watch_moves_with_no_complaint_to_a_node_that_it_was_not_given(lab):
    (first, second, _), key, _ = loopback_group(lab)
    watch = key.at(first).start_client("status", "x", "--watch")
    watch.wait_for("is free")
    assert second.client("lock", "y", "sleep", 2 * LEASE).code == 0  # the watch's first wait runs out
    first.kill()
    job = hold(second, "x")
    watch.wait_for(f"pid {job.pid}")
    assert watch.err == ""


def test_a_try_goes_round_a_drained_node_and_its_own_status_does_not(lab):
    group, key, _ = loopback_group(lab, 3, *PATIENT)
    remote = key.at(group[0])
    assert group[0].client("drain").code == 0
    assert remote.client("once", "-n", "--key", "k", "x", "true").code == 0
    assert "drained" in remote.client("status").err


def test_dead_addresses_are_passed_and_with_only_those_the_error_names_each(lab):
    (node,), key, _ = loopback_group(lab, 1)
    dead = f"localhost:{lab.port()}"
    line = [RAA, "--key-file", key.path, "lock", "-n", "--node"]
    assert lab.run(*line, f"{dead}, {node.address}", "x", "true").code == 0
    node.freeze()
    failed = lab.run(*line, f"{dead},{node.address}", "x", "true")
    assert failed.code == 69
    assert f"{dead}: nothing answers" in failed.err and f"{node.address}: no answer" in failed.err


def test_random_faults_of_nodes_links_and_clients_never_give_two_holders(lab):
    """RAA_CHAOS_SECONDS lengthens the run, and RAA_SEED repeats its choices."""
    seed = int(os.environ.get("RAA_SEED", random.randrange(10**9)))
    print(f"RAA_SEED={seed}")
    dice = random.Random(seed)
    network, group, key = group_on_hosts(lab, lease=2, clients=2)
    workload = Workload(lab)
    loops = [workload.add_remote(key.at(*dice.sample(group, 2), host=host)) for host in network[3:] * 2]
    workload.add(group[0])
    wait_until(workload.tokens)

    def strike_node(fault):
        node = dice.choice(group)
        getattr(node, fault)()
        return node.thaw if fault == "freeze" else lambda: wait_until(lambda p=node.start().process: p.output)

    def cut(one, other):
        network.cut(one, other, one_way=dice.random() < 0.3)
        return network.heal

    def strike_client(number):
        """One process of a command. Not the job's own, since a frozen job is not promised to stay out."""
        ours = [it for it in lab.survivors() if it.pid not in [loop.pid for loop in loops]
                and (it.name() == "raa-bridge" or it.cmdline()[1:2] == ["lock"] and number == signal.SIGKILL)]
        victim = dice.choice(ours)
        victim.send_signal(number)
        return victim.resume

    faults = {**{fault: lambda fault=fault: strike_node(fault)
                 for fault in ("kill", "freeze", "stop", "hand_over")},
              "cut between nodes": lambda: cut(*dice.sample(network[:3], 2)),
              "cut to a client": lambda: cut(*dice.sample([dice.choice(network[:3]),
                                                           dice.choice(network[3:])], 2)),
              "isolation": lambda: network.isolate(dice.choice(network)) or network.heal,
              "client killed": lambda: strike_client(signal.SIGKILL),
              "connection frozen": lambda: strike_client(signal.SIGSTOP)}
    struck = collections.Counter()
    end = time.monotonic() + float(os.environ.get("RAA_CHAOS_SECONDS", 10))
    while time.monotonic() < end or len(workload.tokens()) < 10:
        assert time.monotonic() < end + 3 * PATIENCE, "too few jobs ran among the faults"
        fault = dice.choice(list(faults))
        try:
            mend = faults[fault]()
            struck[fault] += 1
            time.sleep(dice.uniform(0.1, 3))
            mend()
        except (psutil.NoSuchProcess, IndexError):
            pass  # that command ended by itself
        time.sleep(dice.uniform(0, 2))

    workload.finish(group)
    print(f"{len(workload.tokens())} jobs among {sum(struck.values())} faults: {dict(struck)}")
    assert len(workload.tokens()) > sum(len(workload.tokens(node)) for node in group), "no remote job ran"
