"""Past each limit of docs/limits.md comes a refusal, and the node still grants."""
import contextlib
import resource
import socket
import struct

import msgpack
import psutil
import pytest
import zmq

from harness import wait_until
from harness.wire import Connection, framed, zmq_socket

MIB = 2**20


@pytest.fixture
def node(lab):
    """Has a holder, which must keep its lock through the test. Memory must stay under a cap."""
    node, = lab.group(1, lease="3s")
    holder = node.start_client("lock", "held", "-c", "echo inside; exec sleep 600")
    holder.wait_for("inside")
    yield node
    wait_until(lambda: node.client("lock", "afterwards", "true").code == 0)
    assert holder.running
    with open(f"/proc/{node.process.pid}/status") as status, open(f"/proc/{node.process.pid}/maps") as maps:
        peak = next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
        assert peak < 200 * MIB or "libasan" in maps.read()


def refusal(reply):
    assert reply["type"] == "failed"
    return reply["id"], reply["error"]


def test_what_a_client_may_send(node):
    deep = b"\x91" * 1000 + b"\0"
    for junk in [b"GET / HTTP/1.1\r\n\r\n", struct.pack(">I", 16 * 1024 + 1) + bytes(MIB), bytes(4),
                 struct.pack(">I", len(deep)) + deep, framed(type="acquire", id="one")]:
        client = Connection(node)
        client.socket.sendall(junk)
        assert refusal(client.receive()) == (0, "invalid")
    assert refusal(Connection(node).acquire("x" * 256))[1] == "invalid"

    slow = Connection(node)
    message = framed(type="acquire", id=1, lock="x" * 255, mode="exclusive")
    slow.socket.sendall(message[:2])
    assert node.client("lock", "meanwhile", "true").code == 0
    slow.socket.sendall(message[2:])
    assert slow.receive()["type"] == "granted"


def test_an_expelled_client_keeps_its_lock_until_it_has_gone(node):
    client = Connection(node)
    assert client.acquire("x")["type"] == "granted"
    client.socket.sendall(b"junk")
    assert refusal(client.receive()) == (0, "invalid")
    assert node.client("lock", "-n", "x", "true").code == 1
    client.close()
    assert node.client("lock", "-n", "x", "true").code == 0


def ask_for_many(client, count):
    """Returns the first refusal. They all wait behind the fixture's holder."""
    calls = b"".join(framed(type="acquire", id=id + 1, lock="held", mode="exclusive") for id in range(count))
    client.socket.sendall(calls)
    return client.receive()


def test_requests_per_client_and_per_node(node):
    first, second = Connection(node), Connection(node)
    assert refusal(ask_for_many(first, 12_289)) == (12_289, "limit")
    assert refusal(ask_for_many(second, 4_096)) == (4_096, "limit")
    status = second.call(type="inspect", id=5_000)
    assert (len(status["claims"]), status["omitted"]) == (8_192, 8_192)


def test_a_flood_of_costly_questions_starves_nobody(node):
    crowd, asker = Connection(node), Connection(node)
    ask_for_many(crowd, 12_289)
    asker.socket.sendall(b"".join(framed(type="inspect", id=id + 1) for id in range(2_000)))
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        for _ in range(500):
            dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}))
        assert dealer.recv()
        node.process.wait_for("replies are unread")
        assert node.client("lock", "meanwhile", "true").code == 0
        crowd.close()


def test_eventcounts(node):
    client = Connection(node)
    replies = [client.call(type="count", id=id, operation="advance", name=str(id),
                           advance={"caller": 7, "number": id}) for id in range(1, 1_026)]
    assert {reply.get("value") for reply in replies[:-1]} == {1}
    assert refusal(replies[-1]) == (1_025, "limit")


def test_a_client_that_does_not_read(node):
    client = Connection(node)
    calls = b"".join(framed(type="renew", id=id + 1) for id in range(10_000))

    def expelled():
        client.socket.sendall(calls)
        return "replies are unread" in node.process.err

    wait_until(expelled, timeout=120, interval=0)
    while (reply := client.receive())["type"] == "renewed":
        pass
    assert refusal(reply) == (0, "limit")


def test_clients(node):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 5_000:
        pytest.skip("this needs 5,000 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    clients = [Connection(node) for _ in range(4_096)]
    assert clients[4_000].acquire("x")["type"] == "granted"
    assert refusal(clients[-1].greeting) == (0, "limit") and "4096" in clients[-1].greeting["text"]
    done = node.client("lock", "-n", "y", "true")
    assert done.code == 69 and "limit" in done.err


def test_silent_connections_give_way(node):
    resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (200, 200))
    silent = [Connection(node, hello=False) for _ in range(200)]
    assert "ulimit -n" in silent[-1].receive()["text"]
    wait_until(lambda: node.client("lock", "x", "true").code == 0)
    assert silent[0].receive() is None


def test_no_descriptors_left(node):
    process = psutil.Process(node.process.pid)
    usual = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (3, usual[1]))
    waiting = Connection(node, hello=False)
    node.process.wait_for("cannot accept a client")
    assert process.cpu_percent(interval=1) < 25
    process.rlimit(resource.RLIMIT_NOFILE, usual)
    assert waiting.call(type="hello", version=1)["type"] == "welcome"


def test_a_flood_of_connections_leaves_some_descriptors(node):
    process = psutil.Process(node.process.pid)
    process.rlimit(resource.RLIMIT_NOFILE, (100, 100))
    with contextlib.ExitStack() as flood:
        for _ in range(150):
            flood.enter_context(socket.create_connection(("127.0.0.1", node.port)))
        assert process.cpu_percent(interval=1) < 25
        assert node.client("lock", "-n", "x", "true").code == 0


def test_an_oversized_message_costs_only_its_connection(node):
    describe = {"v": 1, "type": "DESCRIBE"}
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        dealer.send(msgpack.packb(describe | {"padding": "x" * (8 * MIB - 100)}))
        assert dealer.recv()
        with dealer.get_monitor_socket(zmq.EVENT_DISCONNECTED) as disconnects:
            dealer.send(msgpack.packb(describe | {"padding": "x" * 9 * MIB}))
            assert disconnects.poll(30_000)
            dealer.disable_monitor()


def test_monitors_that_do_not_read(node):
    with zmq_socket(zmq.SUB, node.port + 1000, rcvhwm=1, rcvbuf=4096) as subscriber, \
            zmq_socket(zmq.DEALER, node.port, rcvhwm=1, rcvbuf=4096) as asker:
        subscriber.subscribe("")
        assert subscriber.recv()
        client = Connection(node)
        for id in range(1, 3_000):
            with contextlib.suppress(zmq.Again):
                asker.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}), zmq.DONTWAIT)
            assert client.acquire("x" * 255, id)["type"] == "granted"
            client.send(type="release", id=id)
