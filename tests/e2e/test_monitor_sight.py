"""raa-monitor claims no more than it saw: blind spots, waiters, and the order of a thawed node's events."""
import re

import pytest

from harness import MONITOR, wait_until
from test_monitor_outputs import series


def watch(lab, group, *words, form="--json"):
    """Returns the monitor once it follows every node."""
    monitor = lab.monitor(form, *words, group[0].address)
    for node in group:
        seen = re.compile(rf'"enter","node":"{node.address}"|{node.address} +enters')
        wait_until(lambda: node.client("lock", "hello", "true").code == 0 and seen.search(monitor.out))
    return monitor


def assert_incomplete(monitor, why):
    assert monitor.stop() == 2
    assert monitor.json_lines()[-1].items() >= {"verdict": "incomplete", "unwatched": [why]}.items()


def test_a_group_that_never_formed_is_incomplete(lab):
    node = lab.group(3, start=False)[0].start()
    monitor = lab.monitor("--plain", "--record", "run.jsonl", node.address)
    monitor.wait_for("watching group")
    assert monitor.stop() == 2
    assert monitor.out.endswith("the group never formed\nverdict: incomplete (0 entries, 0 missed)\n")
    assert lab.run(MONITOR, "--replay", "run.jsonl").code == 2


def test_losing_every_node_is_incomplete_even_if_others_come_later(lab):
    group = lab.group(2)
    monitor = watch(lab, group, "--record", "run.jsonl")
    for node in group:
        node.kill()
    monitor.wait_for("out of sight")
    group.start().wait_ready()
    assert_incomplete(monitor, "lost_contact")
    replay = lab.run(MONITOR, "--json", "--replay", "run.jsonl")
    assert (replay.code, replay.out) == (2, monitor.out)


@pytest.mark.parametrize("killed", [2, 3])
def test_ending_with_most_members_silent_is_incomplete(lab, killed):
    group = lab.group(3, lease="2s")
    monitor = watch(lab, group)
    for node in group[:killed]:
        node.kill()
    assert_incomplete(monitor, "lost_contact")


def test_nodes_that_said_bye_leave_the_verdict_clean(lab):
    group = lab.group(3, lease="2s")
    monitor = watch(lab, group)
    group.stop()
    wait_until(lambda: monitor.out.count('"event":"bye"') == 3)
    assert monitor.stop() == 0
    assert monitor.json_lines()[-1]["unwatched"] == []


def test_being_locked_out_is_incomplete(lab):
    lab.run("raa", "keygen", "secret", check=True)
    node, = group = lab.group(1)
    monitor = watch(lab, group)
    node.stop()
    node.start("--secret-file", "secret")
    monitor.wait_for("cannot watch .*secret")
    assert_incomplete(monitor, "locked_out")


def test_the_summary_names_who_still_waits(lab):
    a, b = group = lab.group(2, lease="2s")
    plain, json = watch(lab, group, form="--plain"), watch(lab, group)
    a.start_client("lock", "orders", "-c", "echo inside; sleep 60").wait_for("inside")
    waiter = b.start_client("lock", "orders", "true")
    plain.wait_for(f"{b.address} +requests orders")
    json.wait_for(f'"request","node":"{b.address}".*"orders"')
    assert (plain.stop(), json.stop()) == (0, 0)
    assert re.fullmatch(rf"still waiting: {b.address} for orders, [\d.]+ m?s so far "
                        rf"\(.* {waiter.pid}: true\)",
                        plain.out.splitlines()[-2])
    waiting, = json.json_lines()[-1]["waiting"]
    assert (waiting["node"], waiting["lock"], waiting["client"]["pid"]) == (b.address, "orders", waiter.pid)
    assert waiting["waited_us"] > 0


def test_a_thawed_nodes_events_come_in_their_order(lab):
    a, b, c = group = lab.group(3, lease="2s")
    monitor = watch(lab, group)
    a.start_client("lock", "x", "sleep", 60)
    monitor.wait_for('"enter".*"lock":"x"')
    a.freeze()
    # Long enough for the monitor to dial again, after which it hears of the new incarnation first.
    assert b.client("lock", "x", "sleep", 2).code == 0
    a.thaw()
    for kind in ("lapse", "start"):
        monitor.wait_for(f'"event":"{kind}","node":"{a.address}"' + '.*"after"' * (kind == "start"))
    assert monitor.stop() == 0
    own = [it for it in monitor.json_lines() if it.get("node") == a.address and "seq" in it]
    assert [it["lamport"] for it in own] == sorted(it["lamport"] for it in own)
    start = next(index for index, it in enumerate(own) if "after" in it)
    assert own[start - 1]["event"] == "lapse"


def test_with_no_node_it_leaves_no_empty_files(lab):
    assert lab.run(MONITOR, "--duration", "100ms", "--record", "r", "--html", "h", lab.port()).code == 69
    assert not (lab.dir / "r").exists() and not (lab.dir / "h").exists()


@pytest.fixture
def remote(lab):
    """Three nodes that take turns, and a monitor, each on a host of its own."""
    network = lab.network(4)
    group = lab.group(3, "--insecure", "--hold", "20ms", "--rest", "20ms", loop=True, lease="2s",
                      hosts=network[:3], start=False)
    monitor = lab.monitor("--json", *group.addresses, host=network[3])
    group.start().wait_ready()
    for node in group:
        wait_for_an_entry(monitor, node)
    return network, group, monitor


def wait_for_an_entry(monitor, node):
    entry = f'"enter","node":"{node.address}"'
    before = monitor.out.count(entry)
    wait_until(lambda: monitor.out.count(entry) > before, interval=0.2)


def let_it_run(node, entries):
    before = node.status()["entries"]
    wait_until(lambda: node.status()["entries"] > before + entries, interval=0.2)


@pytest.mark.parametrize("hidden", [1, 3])
def test_what_a_cut_has_hidden_is_fetched_afterwards(remote, hidden):
    network, group, monitor = remote
    for host in network[:hidden]:
        network.cut(network[3], host)
    monitor.wait_for("the group reaches it, and the monitor does not|out of sight")
    let_it_run(group[0], 60)
    network.heal()
    wait_until(lambda: monitor.out.count(f'"enter","node":"{group[0].address}"') > 100, interval=0.2)
    assert monitor.stop() == 0
    assert monitor.json_lines()[-1].items() >= {"missed": 0, "lost": 0, "unwatched": []}.items()


@pytest.mark.parametrize("dies", [False, True])
def test_what_a_node_did_out_of_reach_is_missed_and_not_lost(lab, dies):
    network = lab.network(4)
    a, b, _ = group = lab.group(3, "--insecure", lease="10s", hosts=network[:3], start=False)
    monitor = lab.monitor("--json", *group.addresses, host=network[3])
    group.start()
    for node in group:
        node.wait_ready(60).client("lock", "hello", "true", check=True)
        monitor.wait_for(f'"exit","node":"{node.address}"')
    network.cut(network[3], network[0])
    a.client("lock", "x", "sleep", 2, check=True)
    b.client("lock", "x", "true", check=True)
    if dies:
        a.stop()
    assert monitor.stop() == 2
    assert monitor.json_lines()[-1]["missed"] > 0


def test_a_newcomer_that_came_and_went_unseen_is_missed(lab):
    a, b, _ = group = lab.group(3, lease="2s")
    monitor = watch(lab, group)
    a.stop()
    monitor.wait_for('"event":"bye"')
    monitor.freeze()
    a.start().wait_ready().client("lock", "x", "true", check=True)
    b.client("lock", "x", "true", check=True)
    a.stop()
    monitor.thaw()
    monitor.wait_for('"enter".*"lock":"x"')
    assert monitor.stop() == 2
    assert monitor.json_lines()[-1]["missed"] > 0


def test_a_node_that_died_before_the_watch_is_not_missed(lab):
    a, b, _ = group = lab.group(3, lease="5s")
    a.client("lock", "x", "true", check=True)
    a.restart().wait_ready()
    b.client("lock", "x", "true", check=True)
    for node in group:
        node.freeze()
    # A monitor that had to wait checks the nodes from their first events, which count the dead one's.
    monitor = lab.monitor("--json", b.address)
    monitor.wait_for("waiting for a node")
    for node in group:
        node.thaw()
    monitor.wait_for('"enter".*"lock":"x"')
    assert monitor.stop() == 0


def test_a_majority_that_ran_out_of_sight_and_restarted_is_incomplete(lab):
    network = lab.network(4)
    a, b, c = group = lab.group(3, "--insecure", lease="2s", hosts=network[:3])
    monitor = lab.monitor("--json", *group.addresses, host=network[3])
    for node in group:
        wait_until(lambda: node.client("lock", "hello", "true").code == 0
                   and f'"exit","node":"{node.address}"' in monitor.out)
    for near in (network[0], network[3]):
        for far in network[1:3]:
            network.cut(near, far)
    b.client("lock", "unseen", "sleep", 6, check=True)
    for node in (b, c):
        node.kill()
    network.heal()
    for node in (b, c):
        node.start()
    for node in (b, c):
        wait_until(lambda: node.client("lock", "later", "true").code == 0
                   and re.search(f'"exit","node":"{node.address}".*"later"', monitor.out))
    assert_incomplete(monitor, "lost_contact")


@pytest.mark.xdist_group("floods")
def test_a_member_that_is_found_late_is_a_blind_spot(lab):
    network = lab.network(4)
    group = lab.group(3, "--insecure", "--hold", 0, "--rest", 0, "-q", loop=True, lease="10s",
                      hosts=network[:3], start=False).start()
    # By then its first events have left its backlog.
    group[0].wait_ready(60)
    wait_until(lambda: group[0].status()["entries"] > 3000, timeout=120, interval=0.2)
    network.cut(network[3], network[0])
    monitor = lab.monitor("--json", "--lock", "x", group[1].address, host=network[3])
    group[0].client("lock", "unseen", "sleep", 4, check=True)
    network.heal()
    wait_until(lambda: group[0].client("lock", "x", "true").code == 0 and '"enter"' in monitor.out)
    assert monitor.stop() == 2
    assert "found_late" in monitor.json_lines()[-1]["unwatched"]


def test_the_metrics_claim_nothing_before_a_group_is_found(lab):
    lab.monitor("--metrics", port := lab.port(), lab.port())
    wait_until(lambda: series(port))
    assert series(port)["raa_watch_incomplete"] == 1
