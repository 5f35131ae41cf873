"""Silent cuts between hosts, and names that resolve late or move.

RAA_PARTITION_SECONDS lengthens the partition; `pytest -s` prints how long its healing took.
"""
import os
import sys
import time

from harness import wait_until
from harness.mounts import Mounts


def group_on(lab, hosts, lease="1s"):
    return lab.group(len(hosts), "--insecure", hosts=hosts, lease=lease)


def hold(node, lock):
    """Returns the holder and its job's pid."""
    holder = node.start_client("lock", lock, "-c", "trap '' TERM; echo $$; exec sleep 600")
    return holder, int(holder.wait_for(r"\d+\n")[0])


def test_one_cut_link_starves_nobody(lab):
    network = lab.network(3)
    group = group_on(lab, network, lease="2s")
    network.cut(network[0], network[1])
    job = "flock -n judge sleep 0.05"
    loops = [lab.start("sh", "-ec", f"for i in 1 2 3 4 5 6; do raa lock x {job}; sleep 0.4; done",
                       env={"RAA_NODE": node.socket}) for node in group]
    assert [loop.wait(60) for loop in loops] == [0, 0, 0]
    assert not any("drops" in node.process.out for node in group)


def test_a_blip_costs_nobody_a_lock(lab):
    lease = 3
    network = lab.network(3)
    group = group_on(lab, network, lease)
    holders = [hold(node, node.address)[0] for node in group]
    network.isolate(network[0])
    time.sleep(lease / 4)
    network.heal()
    time.sleep(lease)  # by now a lease that was not renewed has ended
    assert all(holder.running for holder in holders)
    assert not any("drops" in node.process.out for node in group)


def test_an_isolated_holder_stops_first_and_its_node_comes_back(lab):
    lease = float(os.environ.get("RAA_LEASE_SECONDS", 1))
    network = lab.network(3)
    a, b, _ = group_on(lab, network, lease)
    holder, job = hold(a, "x")
    network.isolate(network[0])
    heal_at = time.monotonic() + float(os.environ.get("RAA_PARTITION_SECONDS", 5))
    assert b.client("lock", "x", "-c", f"! kill -0 {job}").code == 0
    assert holder.wait() == 75
    b.process.wait_for("drops")  # the word that the tests above must not see
    assert a.client("lock", "-n", "x", "true").code == 69

    waiter = a.start_client("lock", "x", "date", "+%s.%N")
    time.sleep(max(0, heal_at - time.monotonic()))
    assert waiter.running
    healed = time.time()
    network.heal()
    assert waiter.wait() == 0
    print(f"\ngranted {(float(waiter.out) - healed) / lease:.2f} L after healing")


def with_names(lab, host):
    """The host takes names from the lab's file `hosts`, and then asks a name server on its own loopback."""
    (lab.dir / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:30\n")
    return Mounts(lab, "mount --bind hosts /etc/hosts; mount --bind resolv.conf /etc/resolv.conf", host)


def test_a_name_resolves_late_and_then_moves(lab):
    hosts = lab.dir / "hosts"
    hosts.write_text("")
    first, second, third = [with_names(lab, host) for host in lab.network(3)]
    a, b = group = lab.group(2, "--insecure", hosts=[first, second], start=False)
    for node, name in zip(group, ["alpha", "beta"]):
        node.options += ["--advertise", f"{name}:{node.port}"]
        node.listen, node.peers = f"0.0.0.0:{node.port}", [f"alpha:{a.port}", f"BETA:{b.port}"]
    group.start()
    a.process.wait_for("cannot talk to .*: its name does not resolve")
    hosts.write_text(f"{first.ip} alpha\n{second.ip} beta\n")
    group.wait_ready()

    b.kill()
    wait_until(lambda: a.client("status").code == 69)
    hosts.write_text(f"{first.ip} alpha\n{third.ip} beta\n")
    b.host = third
    b.start()
    assert a.client("lock", "x", "true").code == 0


def test_a_mute_name_server_stalls_nothing(lab):
    (lab.dir / "hosts").write_text("")
    host = with_names(lab, lab.network(1)[0])
    server = lab.start(sys.executable, "-uc", "import socket; s = socket.socket(type=socket.SOCK_DGRAM)\n"
                       "s.bind(('127.0.0.1', 53)); print('up')\nwhile s.recv(512): print('asked')", host=host)
    server.wait_for("up")
    a, b, c = lab.group(3, "--insecure", hosts=[host] * 3, start=False)
    a.peers, b.peers, c.peers = ["slow.example:1234", b.address], [], [b.address]
    for node in (a, b, c):
        node.start()
    server.wait_for("asked")
    assert a.wait_ready().client("lock", "x", "true").code == 0
    assert a.stop() == 0


def test_a_name_that_turns_out_to_be_loopback_gets_the_right_line(lab):
    (lab.dir / "hosts").write_text("127.0.1.1 alpha\n10.77.0.12 beta\n")
    host = with_names(lab, lab.network(1)[0])
    done = lab.run("raa", "serve", "-l", "alpha:1234", "--insecure", "beta:1234", host=host)
    assert done.code == 64
    assert done.err.endswith("run: raa serve -l 0.0.0.0:1234 --insecure beta:1234 --advertise alpha:1234\n")
