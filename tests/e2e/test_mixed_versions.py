"""This build beside the first release, whose build directory RAA_RELEASED_BUILD names."""
import itertools
import json
import os
from pathlib import Path

import pytest
import zmq

from harness import BUILD, wait_until
from harness.wire import zmq_socket
from jobs import STUBBORN, hold, queue
from workload import Workload

RELEASED = Path(os.environ.get("RAA_RELEASED_BUILD", "")).resolve()
pytestmark = pytest.mark.skipif(not os.environ.get("RAA_RELEASED_BUILD"),
                                reason="RAA_RELEASED_BUILD is not set; tests/mixed-versions.sh builds it")

NAMES = (f"free-{number}" for number in itertools.count())


def group_of(lab, builds, **how):
    group = lab.group(len(builds), "--insecure", state=True, start=False, **how)
    for node, build in zip(group, builds):
        node.build = build
    return group.start().wait_ready()


def assert_no_junk(*nodes):
    for node in nodes:
        assert "junk" not in node.process.output


def replace(node, build):
    assert node.stop() == 0
    assert_no_junk(node)
    node.build = build
    node.start().wait_ready()


def grants_without(node, silent, wait):
    """Whether `node` grants a lock that nobody has used, while `silent` is frozen and not yet dropped."""
    drops = node.drops()
    silent.freeze()
    code = node.client("lock", "-w", wait, next(NAMES), "true").code
    assert node.drops() == drops
    silent.thaw()
    assert code in (0, 1, 69)
    return code == 0


def test_a_group_passes_over_only_while_every_node_is_upgraded(lab):
    a, b, c = group = group_of(lab, [RELEASED] * 3, lease="6s")
    workload = Workload(lab)
    for node, build in itertools.product(group, [RELEASED, BUILD]):
        workload.add(node, build=build)

    def change(node, build):
        replace(node, build)
        for each in group:
            workload.wait_for_a_job_on(each)

    def assert_stalls():
        assert not grants_without(a, b, "700ms")
        assert not grants_without(a, c, "700ms")

    for node in group:
        assert_stalls()
        change(node, BUILD)
    assert grants_without(a, b, "4s")
    change(c, RELEASED)
    assert_stalls()
    workload.finish(group)
    assert_no_junk(*group)


def test_a_hold_that_is_left_to_a_released_successor_ends_before_the_lock_moves_on(lab):
    a, b, _ = group = group_of(lab, [BUILD] * 3, lease="2s")
    holder = hold(a, "x", line=STUBBORN)
    waiter = queue(b, "x")
    assert a.hand_over() == 0
    a.build = RELEASED
    a.start()
    assert (holder.wait(), waiter.wait()) == (75, 0)
    assert a.wait_ready().client("lock", "x", "true").code == 0
    assert_no_junk(*group)


@pytest.mark.parametrize("cut_from_the_start", [False, True])
def test_a_released_node_relays_between_two_new_ones(lab, cut_from_the_start):
    network = lab.network(3)
    a, b, _ = group = group_of(lab, [BUILD, BUILD, RELEASED], lease="3s", hosts=network)
    network.cut(a.host, b.host)
    if cut_from_the_start:  # of b's life, so that its HELLO is relayed too
        replace(b, BUILD)
    workload = Workload(lab)
    for node in group:
        workload.add(node)
    for node in [*group] * 3:
        workload.wait_for_a_job_on(node)
    workload.finish(group)
    assert_no_junk(*group)


@pytest.mark.parametrize("nodes, clients", [(BUILD, RELEASED), (RELEASED, BUILD)],
                         ids=["released clients", "released nodes"])
def test_clients_and_nodes_of_different_builds_work_together(lab, nodes, clients):
    a, b, _ = group = group_of(lab, [nodes] * 3, lease="2s")
    holder = hold(a, "x", line=STUBBORN, build=clients)
    assert b.ask("lock", "-w", "300ms", "x", "true", build=clients).code == 1
    assert b.client("lock", "-n", "y", "-c", "exit 7", build=clients).code == 7
    assert b.client("eventcount", "advance", "jobs", build=clients).out == "1\n"
    status = json.loads(b.client("status", "--json", build=clients).out)
    assert [claim["pid"] for lock in status["locks"] for claim in lock["holders"]] == [holder.pid]

    # One side knows no reclaims, so a restart ends the job.
    waiter = queue(b, "x")
    a.restart()
    assert (holder.wait(), waiter.wait()) == (75, 0)
    assert_no_junk(*group)


def test_a_released_node_would_speak_of_junk(lab):
    node, = group_of(lab, [RELEASED])
    with zmq_socket(zmq.DEALER, node.port) as sender:
        sender.send(b"not a message")
        wait_until(lambda: "junk" in node.process.output)


def test_members_change_only_once_every_node_is_upgraded(lab):
    a, b, c = group_of(lab, [BUILD, BUILD, RELEASED], lease="2s")
    d = lab.applicant(a).start()
    for node in a, c:
        refused = node.client("member", "add", d.address)
        assert refused.code == 69 and "older raa" in refused.err
    replace(c, BUILD)
    assert c.client("member", "replace", b.address, d.address).code == 0

    holder = hold(d, "x", line=STUBBORN, build=RELEASED)
    status = json.loads(a.client("status", "--json", build=RELEASED).out)
    assert [member["up"] for member in status["members"]] == [True] * 3
    assert status["locks"][0]["holders"][0]["node"] == d.address

    assert c.stop() == 0
    c.build = RELEASED
    assert c.start().process.wait() == 65
    c.state_dir = None
    c.start()
    a.process.wait_for("runs an older raa")
    assert c.client("lock", "-w", "4s", "x", "true").code == 69 and holder.running


def test_a_watch_and_a_deadlock_beside_a_released_node(lab):
    old, *new = group_of(lab, [RELEASED, BUILD, BUILD], lease="2s")
    refused = old.client("status", "a", "--watch")
    assert refused.code == 69 and "older raa" in refused.err
    watcher = new[0].start_client("status", "a", "--watch")
    watcher.wait_for("'a' is")
    hold(old, "a", "-s", line="echo inside; exec sleep 600")
    watcher.wait_for(f"held shared .* on {old.address}")

    reader = hold(new[1], "a", "-s",
                  line="echo inside; until [ -e go ]; do sleep 0.02; done; raa lock -s a true")
    writer = queue(old, "a")
    wait_until(lambda: new[1].ask("lock", "-n", "-s", "a", "true").code == 1, "the writer to lead")
    (lab.dir / "go").touch()
    reader.wait_for("deadlock")
    assert writer.running
    assert_no_junk(old, *new)


def test_checkpoints_are_consistent_though_a_released_node_ticks_for_fewer_events(lab):
    group = group_of(lab, [RELEASED, BUILD, BUILD], lease="4s")
    monitor = lab.monitor("--explain", *group.addresses)
    workload = Workload(lab)
    for node in group:
        workload.add(node)
    for node in [*group] * 3:
        workload.wait_for_a_job_on(node)
        at = int(node.client("checkpoint", "take", check=True).out)
        for build in RELEASED, BUILD:
            node.client("checkpoint", "verify", *(each.state_dir for each in group), "--at", at, build=build,
                        check=True)
    workload.finish(group)
    assert monitor.stop() == 0 and "The last exit happened before that" in monitor.out
    assert group[1].stop() == 0  # its BYE carries a timestamp, which the release does not know
    group[0].process.wait_for("said BYE")
    assert_no_junk(*group)


def test_an_older_member_is_not_asked_for_its_history(lab):
    old, new = group_of(lab, [RELEASED, BUILD], lease="2s")
    new.client("lock", "x", "true", check=True)
    done = wait_until(lambda: "older raa" in (it := new.client("history")).err and it, "it to be named")
    assert done.code == 69 and old.address in done.err and done.out.count("\n") == 1
    done = old.client("history")
    assert done.code == 69 and "older raa" in done.err
    assert_no_junk(old, new)
