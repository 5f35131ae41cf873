"""The client protocol as its page describes it, and clients that break it."""
import random
import socket
import time

import pytest

from harness import PATIENT, wait_until
from harness.wire import framed
from jobs import hold, queue
from python_client import Client, Refused, now

LEASE = 2


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, *PATIENT, lease=f"{LEASE}s")


def assert_busy(client, *lock):
    with pytest.raises(Refused) as refused:
        client.acquire(*lock, wait_us=0)
    error, text = refused.value.args
    assert error == "busy", text


def test_a_python_client_holds_renews_and_releases(group):
    client = Client(group[0].socket, command="a python client", unknown_field=[1])
    assert client.lease == LEASE
    held, token = client.acquire("python")
    waiter = queue(group[1], "python", line="echo $RAA_TOKEN")
    for _ in range(15):
        time.sleep(LEASE / 10)
        client.renew()
    assert client.held(held) and waiter.running

    holder = client.call("inspect", lock="python")["claims"][0]
    assert (holder["token"], holder["client"]["command"]) == (token, "a python client")
    assert_busy(client, "python", "shared")
    client.release(held)
    assert waiter.wait() == 0 and int(waiter.out) > token


def test_a_python_client_counts_and_a_repeated_advance_counts_once(group):
    client = Client(group[0].socket)
    values = [client.call("count", operation="advance", name="python", advance={"caller": 5, "number": n})
              for n in (1, 1, 2)]
    assert [value["value"] for value in values] == [1, 1, 2]
    assert client.call("count", operation="await", name="python", value=2)["value"] == 2


def test_a_late_release_leaves_the_newer_hold(group):
    client = Client(group[0].socket)
    old, _ = client.acquire("late")
    client.release(old)
    new, token = client.acquire("late")
    client.release(old)
    assert [claim["token"] for claim in client.call("inspect", lock="late")["claims"]] == [token]
    assert_busy(Client(group[1].socket), "late")


def test_a_silent_holder_loses_the_lock_at_its_deadline_and_no_sooner(group):
    silent = Client(group[0].socket)
    held, _ = silent.acquire("silent")
    Client(group[1].socket).acquire("silent")
    assert now() >= silent.deadlines[held]
    assert silent.receive() | {"text": ""} == {"type": "lost", "id": held, "text": ""}


def test_a_holder_that_sends_junk_keeps_the_lock_until_its_deadline(group):
    careless = Client(group[0].socket)
    held, _ = careless.acquire("careless")
    careless.socket.sendall(b"\0\0\0\1\xc1")
    Client(group[1].socket).acquire("careless")
    assert now() >= careless.deadlines[held]


def test_another_version_is_refused_by_number(group):
    with pytest.raises(Refused, match="99"):
        Client(group[0].socket, version=99)


def test_junk_silence_and_deafness_harm_nobody_else(group):
    holder = hold(group[0], "bystander")
    hello = framed(type="hello", version=1)
    for junk in (b"GET / HTTP/1.0\r\n\r\n", random.Random(1).randbytes(1000), hello, framed(type="x"),
                 framed(type="acquire", id=1), b"\0\0\0\1\x90", b"\0\0\0\5\xdd\xff\xff\xff\xff"):
        client = Client(group[0].socket)
        client.socket.sendall(junk)
        with pytest.raises(Refused, match="invalid|limit"):
            client.answer(-1)
        client.close()

    halting = socket.socket(socket.AF_UNIX)
    halting.connect(str(group[0].socket))
    halting.sendall(hello[:6])
    deaf = Client(group[0].socket)
    deaf.socket.setblocking(False)
    deaf.socket.send(b"".join(framed(type="inspect", id=call) for call in range(1, 2000)))

    assert group[0].client("lock", "another", "true").code == 0
    assert holder.stop() == 143


def test_something_that_is_no_node_is_69(lab):
    server = socket.create_server(str(lab.dir / "other.sock"), family=socket.AF_UNIX)
    server.settimeout(30)
    lock = lab.start("raa", "lock", "--node", "other.sock", "x", "true")
    connection, _ = server.accept()
    connection.sendall(b"220 ready\r\n")
    wait_until(lambda: not lock.running, "it to give up")
    assert lock.code == 69 and "not a raa node" in lock.err
