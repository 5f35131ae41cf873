"""`raa eventcount`, and eventcounts while their owner dies."""
import concurrent.futures
import itertools
import os

import pytest

from harness import BRIEF_WAIT, RAA, wait_until
from harness.wire import Connection
from jobs import SANITIZED, nothing_remains
from python_client import Client

ITEMS = int(os.environ.get("RAA_ITEMS", 400 if SANITIZED else 10_000))
SLOTS = 8


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, lease="2s")


def count(node, *words):
    done = node.client("eventcount", *words)
    assert done.code == 0, done.err
    return int(done.out)


def owner_of(group, name):
    """Of an eventcount that has been advanced."""
    owner, = (node for node in group if any(one["name"] == name for one in node.status()["eventcounts"]))
    return owner


def test_every_node_advances_and_reads_one_value(group):
    name = "a/../b \x1b[2J é"
    assert count(group[0], "read", name) == 0
    assert [count(node, "advance", name) for node in group] == [1, 2, 3]
    assert [count(node, "read", name, "-w", "20s") for node in group] == [3, 3, 3]
    shown = owner_of(group, name).client("status").out
    assert "is at 3" in shown and "\x1b" not in shown


def test_await_returns_at_its_value_and_no_sooner(group):
    waiters = [node.start_client("eventcount", "await", "gate", 2) for node in group]
    count(group[0], "advance", "gate")
    for wait in (0, BRIEF_WAIT):
        early = group[1].client("eventcount", "await", "gate", 2, "-w", wait)
        assert (early.code, early.out) == (1, "")
    assert all(waiter.running for waiter in waiters)
    count(group[1], "advance", "gate")
    assert [(waiter.wait(), waiter.out) for waiter in waiters] == [(0, "2\n")] * 3
    assert count(group[2], "await", "gate", 1) == 2


@pytest.mark.parametrize("value", [0, -1, -2**63])
def test_a_value_of_0_or_less_is_not_waited_for(group, value):
    assert count(group[0], "await", "untouched", value) == 0


def test_a_dead_waiter_is_forgotten(group):
    waiter = group[0].start_client("eventcount", "await", "never", 1)
    wait_until(lambda: any(node.status()["remembered"] for node in group), "it to wait")
    waiter.kill()
    nothing_remains(group)


@pytest.mark.parametrize("words, complaint", [
    ([], "advance, read or await"), (["reset", "x"], "advance, read or await"), (["read"], "a name"),
    (["read", "x", "1"], "a name"), (["await", "x"], "a value"), (["await", "x", "1.5"], "1.5"),
    (["await", "x", 2**63], str(2**63)), (["advance", ""], "255"), (["read", "x", "-w", "soon"], "duration")])
def test_wrong_usage_is_one_line_and_64(group, words, complaint):
    done = group[0].client("eventcount", *words)
    assert (done.code, done.out, done.err.count("\n")) == (64, "", 1)
    assert complaint in done.err


def test_calls_wait_for_an_owner_that_is_down_or_name_it(lab):
    group = lab.group(3, lease="2s", state=True)
    count(group[0], "advance", "x")
    owner = owner_of(group, "x")
    other = next(node for node in group if node is not owner)
    owner.kill()
    patient = other.start_client("eventcount", "advance", "x")
    done = other.client("eventcount", "read", "x", "-w", "300ms")
    assert done.code == 69 and owner.address in done.err
    wait_until(lambda: not all(member["up"] for member in other.status()["members"]))
    lab.pane(RAA, "eventcount", "--node", other.socket, "read", "x").wait_for(f"{owner.address} is down")
    assert patient.running
    owner.start()
    assert (patient.wait(), patient.out) == (0, "2\n")


def test_in_an_ephemeral_group_a_lost_value_is_reported(lab):
    group = lab.group(3, "--ephemeral", lease="2s")
    count(group[0], "advance", "x")
    owner = owner_of(group, "x")
    owner.restart().wait_ready()
    for node, words in zip(group, (["read", "x"], ["advance", "x"], ["await", "x", 1])):
        done = node.client("eventcount", *words)
        assert (done.code, done.out) == (65, "")
        assert "lost" in done.err and owner.address in done.err and "--state-dir" in done.err
    assert count(owner, "advance", "another") == 1


class Persistent:
    """Asks again on a new connection when its node has died, with the same id for an advance."""

    def __init__(self, node):
        self.node, self.client = node, None
        self.numbers = itertools.count(1)

    def count(self, **fields):
        def answer():
            try:
                self.client = self.client or Client(self.node.socket)
                return self.client.call("count", **fields)
            except (ConnectionError, FileNotFoundError):
                self.client = None

        return wait_until(answer, "the node to be back")["value"]

    def advance(self, name):
        ident = {"caller": self.node.port, "number": next(self.numbers)}
        return self.count(operation="advance", name=name, advance=ident)


@pytest.mark.xdist_group("floods")
def test_items_cross_a_ring_once_each_while_the_owner_is_killed_and_restarted(lab):
    group = lab.group(3, lease="2s", start=False)
    for node in group:
        node.state_dir = lab.tmpfs_dir()
    group.start().wait_ready()
    slots = [None] * SLOTS
    received = []
    killed = []

    def produce(producer):
        for i in range(1, ITEMS + 1):
            wait_until(lambda: i < ITEMS or len(killed) == 3, "the kills to come before the end")
            producer.count(operation="await", name="EMPTY", value=i - SLOTS)
            slots[i % SLOTS] = i
            assert producer.advance("FULL") == i

    def consume(consumer):
        for i in range(1, ITEMS + 1):
            consumer.count(operation="await", name="FULL", value=i)
            received.append(slots[i % SLOTS])
            assert consumer.advance("EMPTY") == i

    with concurrent.futures.ThreadPoolExecutor() as pool:
        sides = [pool.submit(produce, Persistent(group[0])), pool.submit(consume, Persistent(group[1]))]
        for quarter, name in enumerate(["FULL", "EMPTY", "FULL"], 1):
            wait_until(lambda: len(received) >= ITEMS * quarter // 4 or any(side.done() for side in sides),
                       "the next quarter", timeout=180)
            killed.append(owner_of(group, name).restart().wait_ready())
        for side in sides:
            side.result()
    assert received == list(range(1, ITEMS + 1))
    assert [count(group[2], "read", name) for name in ("FULL", "EMPTY")] == [ITEMS, ITEMS]


def test_a_retry_does_not_count_again_once_its_caller_is_forgotten(lab):
    node, = lab.group(1, lease="5s", state=True)
    client, others = Connection(node), range(2, 2 + 4096)

    def advance(caller, **more):
        client.send(type="count", id=next(ids), operation="advance", name="jobs",
                    advance={"caller": caller, "number": 1, "began_us": caller}, **more)

    ids = itertools.count(1)
    advance(1)
    assert client.receive()["value"] == 1
    for caller in others:
        advance(caller)
    assert max(client.receive()["value"] for _ in others) == 4097
    advance(1, retry=True)
    assert "may or may not have counted" in client.receive().get("text", "it was counted")
    assert count(node, "read", "jobs") == 4097
