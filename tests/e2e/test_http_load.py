"""Slow, idle, oversized and very many HTTP requests cost nobody a lock."""
import contextlib
import resource
import select
import sys

import pytest

from harness import wait_until
from harness.api import Tokens, http_group
from jobs import UNTIL_TOLD, claims, hold

ROOM = 256  # for connections, with the node's `ulimit -n` below

FLOOD = """
import socket, sys
request = sys.argv[2].encode() * 50
while True:
    connections = [socket.create_connection(("127.0.0.1", int(sys.argv[1]))) for _ in range(40)]
    for connection in connections:
        connection.sendall(request)
    for connection in connections:
        try:
            connection.recv(1)
        except OSError:
            pass
    print("a round", flush=True)
"""


@pytest.fixture
def node(lab):
    """Afterwards, a command and an HTTP caller must still have their locks."""
    keys = Tokens(lab)
    rude = keys.token("rude")
    node, = http_group(lab, 1, keys=keys, lease="3s",
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (4 * ROOM, 4 * ROOM)))
    node.rude = node.api.using(rude)
    job, token = hold(node, "job", line=UNTIL_TOLD), node.api.hold("held")
    node.renews = lambda: node.api.renew("held", token).status == 200
    yield node
    (lab.dir / "go-on").touch()
    assert node.renews() and (job.wait(), job.err) == (0, "")


def is_closed(connection):
    with contextlib.suppress(ConnectionError):
        return bool(select.select([connection], [], [], 0)[0]) and connection.recv(65536) == b""
    return True


@pytest.mark.parametrize("start", ["", "POST /v1/acq", "POST /v1/acquire HTTP/1.1\r\n{key}\r\n"
                                   "Content-Length: 99\r\n\r\n{{", "GET / HTTP/1.1\r\n{key}\r\n\r\n"])
def test_more_silent_connections_than_there_is_room_for_keep_nobody_out(node, start):
    waiter = node.api.begin_acquire("held", wait_ms=600_000)
    wait_until(lambda: claims(node, "held", "waiters"))
    with contextlib.ExitStack() as stack:
        connections = []
        for count in range(3 * ROOM):
            connections.append(stack.enter_context(node.api.connect()))
            connections[-1].sendall(start.format(key=f"Authorization: Bearer {node.rude.token}").encode())
            assert count % 32 or node.renews()
        wait_until(lambda: is_closed(connections[0]))
        assert claims(node, "held", "waiters")
    waiter.hang_up()


def test_a_stranger_that_trickles_its_request_is_cut_off(node):
    with node.api.connect() as connection:
        connection.sendall(b"GET /")

        def trickle():
            with contextlib.suppress(ConnectionError):
                connection.sendall(b"a")
            return is_closed(connection)

        wait_until(trickle, interval=0.5)


def test_a_large_request_is_refused(node):
    assert node.rude.call("POST", "/v1/acquire", b" " * 16_385).status == 413
    assert node.rude.call("POST", "/v1/acquire", iter([b" " * 10_000] * 50)).status == 413
    headers = {"Authorization": f"Bearer {node.rude.token}"}
    assert node.rude.call("POST", "/v1/acquire", None, headers | {"Content-Length": 10**12}).status == 413
    assert node.rude.call("POST", "/v1/acquire", b'{"lock": "x", "ttl_ms": 9}'.ljust(16_384)).status == 200
    with contextlib.suppress(ConnectionError):
        request = node.rude.begin("GET", "/v1/status", None, headers | {"Cookie": "x" * 20_000})
        assert request.connection.getresponse().status == 431


def test_a_key_with_too_many_waiters_is_refused_alone(node):
    waiters = [node.rude.begin_acquire("held", wait_ms=600_000) for _ in range(ROOM // 8)]
    wait_until(lambda: len(claims(node, "held", "waiters")) == len(waiters))
    refused = node.rude.acquire("free")
    assert refused.status == 429 and "'rude'" in refused.body["detail"]
    assert node.renews() and node.api.acquire("free").status == 200
    assert node.rude.release("held", "7").status == 410
    waiters[0].hang_up()
    wait_until(lambda: node.rude.acquire("another").status == 200)


@pytest.mark.xdist_group("floods")
@pytest.mark.parametrize("path", ["status", "openapi.json", "watch?lock=held"])
def test_a_flood_of_requests_whose_answers_nobody_reads_costs_no_lock(lab, node, path):
    for number in range(100):
        node.api.hold(f"lock-{number}")
    request = f"GET /v1/{path} HTTP/1.1\r\nAuthorization: Bearer {node.rude.token}\r\n\r\n"
    flood = lab.start(sys.executable, "-c", FLOOD, node.api.port, request)
    flood.wait_for("a round")
    age = claims(node, "job", "holders")[0]["age_us"]
    while claims(node, "job", "holders")[0]["age_us"] < age + 4e6:
        assert node.renews() and flood.running
    flood.kill()
