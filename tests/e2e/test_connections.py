"""What a connection to a node's TCP ports may cost it is bounded, and those who behave are still served."""
import contextlib
import resource
import select
import socket
import struct

import msgpack
import psutil
import pytest
import zmq

from harness import PATIENCE, Conversation, Keys, wait_until
from harness.ports import EVENTS
from harness.wire import framed, zmq_socket
from jobs import SANITIZED, hold

MIB = 2**20
MORE, COMMAND = 1, 4
DESCRIBE = msgpack.packb({"v": 1, "type": "DESCRIBE"})
LEASE = "8s" if SANITIZED else "3s"


def header(size, flags=0):
    return struct.pack(">BQ", flags | 2, size)


def frame(body, flags=0):
    return header(len(body), flags) + body


def greeted(port, mechanism):
    """A TCP connection that has sent ZeroMQ's greeting."""
    connection = socket.create_connection(("127.0.0.1", port), PATIENCE)
    connection.sendall((b"\xff" + bytes(8) + b"\x7f\3\0" + mechanism).ljust(64, b"\0"))
    return connection


def ready(port, kind):
    """A TCP connection that has finished the handshake of a node without a secret."""
    connection = greeted(port, b"NULL")
    connection.sendall(frame(b"\5READY\x0bSocket-Type" + struct.pack(">I", len(kind)) + kind, COMMAND))
    answer = b""
    while b"READY" not in answer:
        answer += connection.recv(4096) or pytest.fail("the node has hung up")
    return connection


def pour(connection, chunk, times=1):
    with contextlib.suppress(ConnectionError):
        for _ in range(times):
            connection.sendall(chunk)


def is_closed(connection):
    poller = select.poll()
    poller.register(connection, select.POLLRDHUP)
    return bool(poller.poll(0))


@contextlib.contextmanager
def bounded(node, mebibytes):
    """The node's peak memory grows by less than that, and a job keeps its lock."""
    job = hold(node, "unrelated")
    before = node.process.peak_resident_bytes()
    yield
    assert node.client("lock", "afterwards", "true").code == 0 and job.running
    growth = (node.process.peak_resident_bytes() - before) / MIB
    print(f"the peak grew by {growth:.1f} MiB")
    assert SANITIZED or growth < mebibytes


@pytest.fixture(scope="module")
def keys(shared_lab):
    return Keys(shared_lab)


@pytest.fixture
def open_node(lab):
    return lab.group(1, "--insecure", lease=LEASE)[0]


@pytest.fixture
def many_descriptors():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 5_000:
        pytest.skip("this needs 5,000 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


@pytest.mark.parametrize("secret, offset, kept", [(True, 0, 0), (True, EVENTS, 0), (False, 0, 2)])
def test_unfinished_handshakes_with_large_frames(lab, keys, secret, offset, kept):
    node, = lab.group(1, *(keys.options if secret else ["--insecure"]), lease=LEASE)
    mechanism = b"CURVE" if secret else b"NULL"
    with bounded(node, 80), contextlib.ExitStack() as stack:
        strangers = []
        for _ in range(24):
            strangers.append(stack.enter_context(greeted(node.port + offset, mechanism)))
            pour(strangers[-1], header(8 * MIB, COMMAND) + bytes(8 * MIB - 1))
        wait_until(lambda: sum(not is_closed(it) for it in strangers) <= kept, "the node to hang up")


def test_idle_strangers_give_way_to_a_member(lab, keys):
    node, other = lab.group(2, *keys.options, lease="2s", start=False)
    node.start().process.wait_for("listens on")
    psutil.Process(node.process.pid).rlimit(resource.RLIMIT_NOFILE, (400, 400))
    with contextlib.ExitStack() as stack:
        strangers = []
        for _ in range(500):
            strangers.append(stack.enter_context(greeted(node.port, b"CURVE")))
            with contextlib.suppress(ConnectionError):
                strangers[-1].recv(1)
        assert is_closed(strangers[0]) and not is_closed(strangers[-1])
        node.process.wait_for("have not finished their handshake")
        other.start().wait_ready()
        assert other.client("lock", "x", "true").code == 0


def test_hundreds_of_clients_connect_at_once(lab, keys, many_descriptors):
    key = keys.make("fleet")
    node, = lab.group(1, *keys.options, lease="8s")
    secret = key.field("secret")
    with zmq.Context() as context, contextlib.ExitStack() as stack:
        node.freeze()
        clients = []
        for _ in range(800):
            dealer = stack.enter_context(context.socket(zmq.DEALER))
            dealer.linger, dealer.rcvtimeo, dealer.reconnect_ivl = 0, PATIENCE * 1000, -1
            dealer.curve_secretkey, dealer.curve_publickey = secret, zmq.curve_public(secret)
            dealer.curve_serverkey = key.field("group")
            dealer.connect(f"tcp://127.0.0.1:{node.port}")
            clients.append(Conversation(dealer))
        node.thaw()
        assert {client.receive("welcome", "failed")["type"] for client in clients} == {"welcome"}


def test_a_key_that_only_opens_connections_leaves_room_for_others(lab, keys):
    greedy, modest = keys.make("greedy"), keys.make("modest")
    node, = lab.group(1, *keys.options, lease=LEASE)
    psutil.Process(node.process.pid).rlimit(resource.RLIMIT_NOFILE, (160, 160))
    with contextlib.ExitStack() as stack:
        for _ in range(160):
            dealer = stack.enter_context(greedy.dial(node.port, reconnect_ivl=-1))
            with hang_ups_of(dealer) as hang_ups:
                dealer.send(DESCRIBE)
                zmq.select([dealer, hang_ups], [], [], 1)
        node.process.wait_for("too many connections have a client's key")
        assert modest.at(node).client("lock", "x", "true").code == 0


def many_subscriptions(flags=0):
    return b"".join(frame(b"\1" + (b"%d." % number * 250)[:500], flags) for number in range(16_000))


@pytest.mark.parametrize("chunk, times", [
    (lambda: frame(b"\1" + bytes(8 * MIB - 1)), 1),
    (many_subscriptions, 1),
    (lambda: many_subscriptions(MORE) + frame(b""), 1),
    (lambda: frame(b"\1E"), 1_000),
], ids=["one large", "many", "many in one message", "one many times"])
def test_subscriptions(open_node, chunk, times):
    with bounded(open_node, 64), zmq_socket(zmq.SUB, open_node.port + EVENTS, subscribe=b"E") as monitor:
        with ready(open_node.port + EVENTS, b"SUB") as greedy:
            pour(greedy, chunk(), times)
            wait_until(lambda: is_closed(greedy), "the node to hang up")
        assert monitor.recv()


def test_a_message_with_endless_frames(open_node):
    with bounded(open_node, 80), ready(open_node.port, b"DEALER") as sender:
        pour(sender, frame(bytes(1000), MORE) * 1000, times=300)
        wait_until(lambda: is_closed(sender), "the node to hang up")
    open_node.process.wait_for("closed a connection .* unfinished")


def test_a_message_with_endless_frames_from_a_key(lab, keys):
    key = keys.make("endless")
    node, = lab.group(1, *keys.options, lease=LEASE)
    with bounded(node, 80), key.dial(node.port, reconnect_ivl=-1) as dealer, hang_ups_of(dealer) as hang_ups:
        Conversation(dealer).receive("welcome")
        dealer.send_multipart([bytes(MIB)] * 200, copy=False)
        assert hang_ups.poll(PATIENCE * 1000)


def test_large_messages_that_end_are_not_held_against_their_sender(open_node):
    with zmq_socket(zmq.DEALER, open_node.port, reconnect_ivl=-1) as dealer:
        for _ in range(20):
            dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE", "padding": "x" * (8 * MIB - 100)}))
            assert dealer.recv()


def test_whole_messages_that_come_faster_than_the_node_reads_them(open_node):
    costly = msgpack.packb({"v": 1, "type": "DESCRIBE", "padding": [[0] * 60_000] * 8, "more": "x" * MIB})
    with bounded(open_node, 96), ready(open_node.port, b"DEALER") as sender:
        pour(sender, frame(costly), times=200)


@contextlib.contextmanager
def hang_ups_of(connection):
    with connection.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hang_ups:
        try:
            yield hang_ups
        finally:
            connection.disable_monitor()


def test_every_connection_of_a_revoked_key_is_closed_and_no_other(lab):
    keys = Keys(lab)
    leaver, stayer = keys.make("leaver"), keys.make("stayer")
    node, = lab.group(1, *keys.options, lease=LEASE)
    with contextlib.ExitStack() as stack:
        def dial(key, port, kind, **options):
            connection = stack.enter_context(key.dial(port, kind, reconnect_ivl=-1, **options))
            return connection, stack.enter_context(hang_ups_of(connection))

        silent, client, asker = (dial(leaver, node.port, zmq.DEALER) for _ in range(3))
        subscriber, innocent = (dial(key, node.port + EVENTS, zmq.SUB, subscribe=b"other")
                                for key in (leaver, stayer))
        for connection, _ in (subscriber, innocent):
            connection.subscribe(b"E")
        conversation = Conversation(client[0])
        conversation.receive("welcome")
        asker[0].send(DESCRIBE)
        assert asker[0].recv() and subscriber[0].recv() and innocent[0].recv()
        job = hold(stayer.at(node), "x")

        keys.list.write_text(stayer.line)
        assert conversation.receive("failed")["error"] == "denied"
        client[0].send(framed(type="renew", id=1))
        for _, hang_ups in (client, asker, subscriber, silent):
            assert hang_ups.poll(PATIENCE * 1000)
        assert not innocent[1].poll(0) and job.running


def test_idle_metrics_connections_do_not_delay_a_stop(lab):
    port = lab.port()
    node, = lab.group(1, "--metrics", port)
    process = psutil.Process(node.process.pid)
    before = process.num_fds()
    with contextlib.ExitStack() as stack:
        for _ in range(32):
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        wait_until(lambda: process.num_fds() >= before + 31, "the node to accept them")
        node.process.popen.terminate()
        assert node.process.wait(timeout=3) == 0, "idle connections time out only after 5 s"
