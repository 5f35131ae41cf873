"""raa-monitor claims no more than it saw: blind spots, waiters, and the order of a thawed node's events."""
import re

import pytest

from harness import MONITOR, wait_until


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
