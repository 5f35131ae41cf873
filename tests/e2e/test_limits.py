"""Past each limit of docs/reference/limits.md comes a refusal, and the node still grants."""
import contextlib
import re
import resource
import socket
import struct

import msgpack
import psutil
import pytest
import zmq

from harness import wait_until
from harness.wire import (FRAME, INTRODUCE, PING, PONG, Connection, body_of, framed, from_node, incarnation,
                          listening_as, zmq_socket)
from jobs import SANITIZED

MIB = 2**20
DESCRIBE = msgpack.packb({"v": 1, "type": "DESCRIBE"})


@contextlib.contextmanager
def capped(node):
    """Memory and CPU time are capped. A holder must keep its lock, and the node must grant afterwards."""
    pid = node.process.pid
    resource.prlimit(pid, resource.RLIMIT_CPU, (120, 120))
    if not SANITIZED:  # a sanitizer maps terabytes
        resource.prlimit(pid, resource.RLIMIT_DATA, (256 * MIB, 256 * MIB))
    holder = node.start_client("lock", "held", "-c", "echo inside; exec sleep 600")
    holder.wait_for("inside")
    yield node
    wait_until(lambda: node.client("lock", "afterwards", "true").code == 0)
    assert holder.running


@pytest.fixture
def node(lab):
    node, = lab.group(1, "--insecure", lease="8s" if SANITIZED else "3s", start=False)
    node.state_dir = lab.tmpfs_dir()
    with capped(node.start().wait_ready()):
        yield node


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


def send_many(client, count, message):
    """Sends message(id) for ids from 1, and returns the first reply."""
    client.socket.sendall(b"".join(framed(id=id, **message(id)) for id in range(1, count + 1)))
    return client.receive()


def ask_for_many(client, count):
    """They all wait behind the fixture's holder."""
    return send_many(client, count, lambda _: dict(type="acquire", lock="held", mode="exclusive"))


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
            dealer.send(DESCRIBE)
        assert dealer.recv()
        node.process.wait_for("replies are unread")
        assert node.client("lock", "meanwhile", "true").code == 0
        crowd.close()


@pytest.mark.xdist_group("floods")
def test_eventcounts_their_callers_and_open_calls(node):
    client = Connection(node)

    def advance(name, caller, number):
        return client.call(type="count", id=1, operation="advance", name=str(name),
                           advance={"caller": caller, "number": number})

    replies = [advance(name, 0, name) for name in range(1, 1_026)]
    assert {reply.get("value") for reply in replies[:-1]} == {1}
    assert refusal(replies[-1]) == (1, "limit")

    assert [advance(1, caller, 1)["value"] for caller in range(1, 4_098)] == list(range(2, 4_099))
    assert advance(1, 2, 1)["value"] == 3, "a caller that is remembered gets its answer again"
    assert advance(1, 1, 1)["value"] == 4_099

    far_off = dict(type="count", operation="await", name="1", value=10**9)
    assert refusal(send_many(client, 16_385, lambda _: far_off)) == (16_385, "limit")


def test_status_calls_and_checkpoints_under_way(lab):
    node, _, slow = lab.group(3, lease="3s", state=True)
    with capped(node):
        asker, taker = Connection(node), Connection(node)
        assert refusal(taker.call(type="checkpoint", id=1, at=2**52 + 1)) == (1, "invalid")
        slow.freeze()
        replies = send_many(taker, 17, lambda id: dict(type="checkpoint", at=id * 10**6))
        assert refusal(replies) == (17, "limit")
        assert refusal(send_many(asker, 257, lambda _: dict(type="inspect"))) == (257, "limit")
        slow.thaw()


@pytest.mark.skipif(SANITIZED, reason="a sanitized node cannot queue that many within a lease")
def test_messages_for_a_silent_member(lab):
    """Under ricart-agrawala a request that has ended is never sent, so nothing would pile up."""
    node, _, silent = lab.group(3, "-a", "lamport", lease="20s")
    with capped(node):
        client = Connection(node)
        silent.freeze()
        client.socket.sendall(b"".join(
            framed(type="acquire", id=id, lock="x", mode="exclusive") + framed(type="release", id=id)
            for id in range(1, 65_600)))
        reply = client.receive()
        assert refusal(reply)[1] == "limit" and "65536 messages wait for a silent member" in reply["text"]
        silent.thaw()


def test_incarnations_and_what_is_queued_for_a_peer(lab):
    node, _, gone = lab.group(3, "--insecure", lease="8s" if SANITIZED else "4s")
    gone.stop()
    with capped(node), zmq_socket(zmq.DEALER, node.port, sndhwm=0) as dealer, listening_as(gone) as frames:
        _, lineage, _, time_us, _, epoch = heard = next(it for it in frames() if body_of(it, PING))
        ceiling = body_of(heard, PING)[3]

        def ping(numbers):
            """Returns once the node has handled a PING from each of these incarnations."""
            for number in numbers:
                body = [PING, incarnation(2, number), number, False, ceiling, gone.address]
                dealer.send(from_node([FRAME, lineage, 2, time_us, body, epoch]))
            dealer.send(DESCRIBE)
            assert dealer.recv()

        def answered_until(last):
            """The rounds that are answered before this one, which is asked until its answer gets through."""
            rounds = []
            for frame in frames():
                if pong := body_of(frame, PONG):
                    _, answered, *_ = pong
                    if answered == last and rounds:
                        return rounds
                    rounds.append(answered)
                ping([last])

        ping(range(1, 601))
        # The members have three places, unless the one that stopped is forgotten by now.
        assert answered_until(1) in (list(range(1, 510)), list(range(1, 511)))

        # Nobody reads these answers, and all of them together would not fit under the cap.
        ping([2] * (4_000 if SANITIZED else 20_000))
        assert answered_until(3).count(2) < 2_000


def an_introduction(lab):
    """The fields of one that asks for an answer, but for the sender's address and the receiver's."""
    lonely, absent = lab.group(2, "--insecure", start=False)
    with listening_as(absent) as messages:
        lonely.start()
        _, _, _, *rest = next(it for it in messages() if it[0] == INTRODUCE)
    lonely.kill()
    return rest


def test_addresses_that_a_node_dials(lab, node):
    process, nobody = psutil.Process(node.process.pid), lab.port()
    before, rest = process.num_fds(), an_introduction(lab)
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        for number in range(1, 1_001):
            address = f"127.1.{number // 250}.{number % 250 + 1}:{nobody}"
            dealer.send(from_node([INTRODUCE, address, node.address, *rest]))
        dealer.send(DESCRIBE)
        assert dealer.recv()
    # Each has three ZeroMQ sockets, and a connection while it tries.
    wait_until(lambda: 192 * 3 <= process.num_fds() - before <= 192 * 4 + 10)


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


def test_many_clients_that_do_not_read(node):
    crowd = Connection(node)
    ask_for_many(crowd, 12_289)
    each = 7 * MIB // len(msgpack.packb(crowd.call(type="inspect", id=20_000)))
    deaf = [Connection(node) for _ in range(12)]
    for client in deaf:
        client.socket.sendall(b"".join(framed(type="inspect", id=id + 1) for id in range(each)))
    node.process.wait_for("replies are unread", timeout=120)
    assert 16 * 1024 < int(re.search(r"(\d+) bytes of replies", node.process.err)[1]) < 9 * MIB
    for client in [crowd, *deaf]:
        client.close()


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


def test_a_list_with_too_many_items(node):
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        for items in (65_537, 65_536):
            dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE", "padding": [0] * items}))
        assert dealer.recv()
    node.process.wait_for("ignored junk .* limits")


def test_monitors_that_do_not_read_and_the_history(node):
    with zmq_socket(zmq.SUB, node.port + 1000, rcvhwm=1, rcvbuf=4096) as subscriber, \
            zmq_socket(zmq.DEALER, node.port, rcvhwm=1, rcvbuf=4096) as asker:
        subscriber.subscribe("")
        assert subscriber.recv()
        client = Connection(node)
        for id in range(1, 6_000):
            with contextlib.suppress(zmq.Again):
                asker.send(DESCRIBE, zmq.DONTWAIT)
            assert client.acquire("x" * 255, id)["type"] == "granted"
            client.send(type="release", id=id)
    assert client.call(type="renew", id=1)["type"] == "renewed"
    with zmq_socket(zmq.DEALER, node.port) as late:
        late.send(DESCRIBE)
        pulse = msgpack.unpackb(late.recv())["snapshot"]["pulse"]
        late.send(msgpack.packb({"v": 1, "type": "FETCH", "incarnation": pulse["incarnation"], "from": 1}))
        (*_, latest), = pulse["vector"]
        assert msgpack.unpackb(late.recv())["events"][0]["seq"] == latest - 16_383 > 1
