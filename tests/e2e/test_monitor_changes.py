"""raa-monitor follows changes of members. tests/unit/monitor has the finer points of its views."""
from harness import MONITOR, wait_until
from harness.group import Node
from test_monitor_outputs import series


def applicant(lab, peer):
    return Node(lab, ["--lease", "1s", "--join", peer.address], loop=False, state=False, host=None).start()


def add(at, node):
    at.client("member", "add", node.address, check=True)
    return node.wait_ready()


def remove(at, node):
    at.client("member", "remove", node.address, check=True)
    node.process.wait()


def lines(monitor, kind):
    return [line for line in monitor.json_lines() if line["event"] == kind]


def enter(monitor, *nodes):
    """Returns once the monitor has shown an entry at each."""
    for node in nodes:
        seen = f'"enter","node":"{node.address}"'
        before = monitor.out.count(seen)
        wait_until(lambda: node.client("lock", "x", "true").code == 0 and monitor.out.count(seen) > before)


def traffic(lab, node):
    """Takes a lock again and again, until its node is gone."""
    lab.start("sh", "-c", "while raa lock x true; do sleep 0.02; done", env={"RAA_NODE": node.socket})


def told(monitor, role):
    return [line["address"] for line in lines(monitor, "member") if line["role"] == role]


def assert_clean_and_replayed(lab, monitor):
    assert monitor.stop() == 0
    assert "another group" not in monitor.err and "afresh" not in monitor.err
    replay = lab.run(MONITOR, "--json", "--replay", "run.jsonl")
    assert (replay.code, replay.out) == (0, monitor.out)


def test_from_one_to_five_and_back_to_another_one(lab):
    nodes = [*lab.group(1)]
    port = lab.port()
    monitor = lab.monitor("--json", "--record", "run.jsonl", "--metrics", port, nodes[0].address)
    enter(monitor, nodes[0])
    traffic(lab, nodes[0])
    for node in [applicant(lab, nodes[0]) for _ in range(4)]:
        nodes.append(add(nodes[0], node))
        traffic(lab, node)
    enter(monitor, *nodes)
    wait_until(lambda: series(port).items() >= {"raa_members": 5, "raa_members_up": 5}.items())
    assert told(monitor, "voter") == [node.address for node in nodes[1:]]

    *gone, last = nodes
    for node in gone:
        remove(last, node)
    enter(monitor, last)
    wait_until(lambda: series(port).items() >= {"raa_members": 1, "raa_members_up": 1}.items())
    assert [name for name in series(port) if name.startswith("raa_member_up")] == [
        f'raa_member_up{{member="{last.address}"}}']
    assert_clean_and_replayed(lab, monitor)
    assert told(monitor, "removed") == [node.address for node in gone]
    assert {line["node"] for line in lines(monitor, "start")} >= {node.address for node in nodes[1:]}


def test_a_killed_seed_is_replaced_and_its_address_comes_back(lab):
    a, b, c = lab.group(3)
    monitor = lab.monitor("--json", "--record", "run.jsonl", a.address)
    enter(monitor, a, b, c)
    traffic(lab, b)
    a.kill()
    d = applicant(lab, b)
    b.client("member", "replace", a.address, d.address, check=True)
    enter(monitor, d)
    wait_until(lambda: told(monitor, "removed") == [a.address])

    a.options, a.peers, a.state_dir = d.options, [], lab.dir / "new-disk"
    add(b, a.start())
    enter(monitor, a)
    assert_clean_and_replayed(lab, monitor)
    assert told(monitor, "voter") == [d.address, a.address]
    seats = [line["incarnation"][0] for line in lines(monitor, "enter") if line["node"] == a.address]
    assert (seats[0], seats[-1]) == ("0", "4")


def test_an_applicant_leads_to_its_group_and_a_member_that_was_never_seen_is_missed(lab):
    (a,) = lab.group(1)
    b, c = applicant(lab, a), applicant(lab, a)
    port = lab.port()
    monitor = lab.monitor("--json", "--metrics", port, b.address)
    wait_until(lambda: series(port).get("raa_members"))
    add(a, b)
    enter(monitor, a, b)
    assert not series(port)["raa_watch_incomplete"]

    monitor.freeze()
    add(a, c).client("lock", "x", "true", check=True)
    remove(a, c)
    monitor.thaw()
    enter(monitor, a)
    assert monitor.stop() == 2
    assert told(monitor, "removed") == [c.address]
