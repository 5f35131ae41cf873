"""The Python package, in this process and in programs of their own."""
import asyncio
import contextlib
import ctypes
import fcntl
import gc
import math
import select
import signal
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest

from harness import BUILD, PATIENCE, Keys, wait_until
from jobs import SANITIZED, claims, queue

if SANITIZED:
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)
sys.path.insert(0, str(BUILD / "python"))
import raa  # noqa: E402

pytestmark = pytest.mark.xdist_group("python")
LEASE = 3


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, lease=f"{LEASE}s")


@pytest.fixture
def client(group):
    with raa.Client(group[0].socket) as client:
        yield client


@pytest.fixture
def other(group):
    with raa.Client(str(group[1].socket)) as client:
        yield client


def program(lab, node, text):
    source = "import os, signal, sys, time, raa\nclient = raa.Client()\n" + textwrap.dedent(text)
    return lab.start(sys.executable, "-Buc", source,
                     env={"RAA_NODE": node.socket, "PYTHONPATH": BUILD / "python"})


def answered(ask):
    """A stall of the machine makes a live member look silent for a moment."""
    for _ in range(4):
        with contextlib.suppress(raa.Unavailable):
            return ask()
        time.sleep(0.1)
    return ask()


def wait_for_claims(node, lock, holders, waiters):
    wanted = {"holders": holders, "waiters": waiters}
    wait_until(lambda: {kind: len(claims(node, lock, kind)) for kind in wanted} == wanted, str(wanted))


def in_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result(PATIENCE)


def break_hold(node, hold):
    breaker = node.start_client("break", hold.name, "--reason", "stuck")
    assert select.select([hold], [], [], PATIENCE)[0] and not hold.held
    return breaker


@contextlib.contextmanager
def alone(path):
    """The kernel is the judge of overlap."""
    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def test_a_block_holds_the_lock_that_raa_lock_waits_for(group, client):
    with client.lock("plain", timeout=PATIENCE, label="größe") as hold:
        holder, = claims(group[1], "plain", "holders")
        assert (holder["token"], holder["label"], hold.held, hold.slot) == (hold.token, "größe", True, None)
        waiter = queue(group[1], "plain", line="echo $RAA_TOKEN")
    assert not hold.held and waiter.wait() == 0 and int(waiter.out) > hold.token


def test_a_busy_lock_raises_a_timeout_error(group, client, other):
    with other.lock("busy"):
        for how in [{"timeout": 0.1}, {"timeout": timedelta(0)}, {"blocking": False}]:
            for lock, again in [(client.lock("busy", **how), {}), (client.lock("busy"), how)]:
                with pytest.raises(TimeoutError, match="busy") as raised:
                    answered(lambda: lock.acquire(**again))
                assert raised.type is raa.Timeout
        assert answered(lock.try_acquire) is None
        assert answered(lock.locked) and not lock.owned()
    with lock.acquire(timeout=math.inf):
        assert lock.owned() and lock.is_locked
    wait_until(lambda: not answered(lock.locked))


def test_shared_holds_and_semaphores(client, other):
    with client.lock("doc", shared=True), other.lock("doc", shared=True, timeout=PATIENCE):
        assert answered(other.lock("doc").try_acquire) is None
    with client.lock("pool", limit=2) as first, other.lock("pool", limit=2, timeout=PATIENCE) as second:
        assert {first.slot, second.slot} == {1, 2}
        assert answered(client.lock("pool", limit=2).try_acquire) is None


def test_only_its_holder_enters_a_lock_again_or_releases_it(client):
    lock = client.lock("again")

    @lock
    def token():
        return lock.acquire().token

    with lock as hold:
        assert token() == hold.token
        lock.release()
        assert hold.held and answered(lambda: in_thread(lock.try_acquire)) is None
        with pytest.raises(raa.NotHeld):
            in_thread(lock.release)
        with pytest.raises(raa.Deadlock):
            client.lock("again", shared=True).acquire()
    assert not hold.held
    for release in (lock.release, hold.release):
        with pytest.raises(raa.NotHeld):
            release()


def test_a_block_that_released_early_leaves_the_next_hold_alone(client):
    lock = client.lock("early")
    with lock:
        lock.release()
        theirs = in_thread(lock.acquire)
    assert theirs.held
    theirs.release()
    assert not theirs.held


def test_a_block_may_end_in_another_thread(client):
    lock = client.lock("moved")
    hold = in_thread(lock.__enter__)
    lock.__exit__(None, None, None)
    assert not hold.held


def test_threads_and_tasks_that_share_a_lock_take_turns(lab, client):
    lock, tokens = client.lock("turns", timeout=PATIENCE), []

    def thread():
        for _ in range(20):
            with lock as hold, alone(lab.dir / "turns"):
                tokens.append(hold.token)
                time.sleep(0)

    async def task():
        async with lock as hold:
            with alone(lab.dir / "turns"):
                tokens.append(hold.token)
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(*(asyncio.to_thread(thread) for _ in range(3)), *(task() for _ in range(40)))

    asyncio.run(main())
    assert len(tokens) == 100 and tokens == sorted(set(tokens))


def test_neither_a_child_task_nor_a_pooled_thread_inherits_a_hold(client):
    lock = client.lock("inherit")

    async def attempt():
        return answered(lock.try_acquire)

    @lock
    async def parent():
        assert lock.owned() and await asyncio.create_task(attempt()) is None

    async def main():
        await parent()
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        with await asyncio.to_thread(lock.acquire):
            assert await asyncio.to_thread(answered, lock.try_acquire) is None
        hold = await asyncio.wait_for(lock.acquire_async(), PATIENCE)
        lock.release()
        assert not hold.held

    asyncio.run(main())


@pytest.mark.parametrize("when", ["waiting", "granted", "inside"])
def test_cancelling_leaves_no_ghost(group, client, other, when):
    async def main():
        inside = asyncio.Event()

        async def work():
            async with client.lock("ghost"):
                inside.set()
                await asyncio.Future()

        blocker = other.lock("ghost").acquire()
        task = asyncio.create_task(work())
        await asyncio.sleep(0)
        wait_for_claims(group[0], "ghost", 1, 1)
        if when != "waiting":
            blocker.release()
            wait_for_claims(group[0], "ghost", 1, 0)  # This blocks the loop, so the task sees no grant.
        if when == "inside":
            await asyncio.wait_for(inside.wait(), PATIENCE)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert inside.is_set() == (when == "inside")
        wait_for_claims(group[0], "ghost", int(when == "waiting"), 0)

    asyncio.run(main())


@pytest.mark.parametrize("raised, seen", [(None, raa.LockLost), (KeyError, raa.LockLost),
                                          (KeyboardInterrupt, KeyboardInterrupt)])
def test_leaving_a_block_after_a_loss(group, client, raised, seen):
    lock = client.lock("lost")
    with pytest.raises(seen) as caught:
        with lock as hold:
            breaker = break_hold(group[1], hold)
            if raised:
                raise raised
    if seen is raa.LockLost:
        assert caught.match("broken by .*stuck")
        assert isinstance(caught.value.__context__, raised or type(None))
    assert breaker.wait() == 0
    with lock as next_hold:
        assert next_hold.token > hold.token


def test_a_hold_outlasts_its_objects_and_a_lease_without_the_gil(group, client):
    hold = client.lock("gil").acquire()
    orphan = raa.Client(group[0].socket).lock("garbage").acquire().token
    gc.collect()
    ctypes.PyDLL(None).sleep(LEASE + 1)
    assert hold.held and [claim["token"] for claim in claims(group[1], "garbage", "holders")] == [orphan]


def test_closing_ends_holds_and_waits_and_leaves_no_descriptor(group):
    def descriptors():
        gc.collect()
        return psutil.Process().num_fds()

    before = descriptors()
    with ThreadPoolExecutor(1) as pool, raa.Client(group[0].socket) as client:
        hold = client.lock("closing").acquire()
        waiter = pool.submit(client.lock("closing").acquire)
        wait_for_claims(group[0], "closing", 1, 1)
    assert "closed" in str(waiter.exception())
    wait_for_claims(group[0], "closing", 0, 0)
    with pytest.raises(raa.LockLost, match="closed"):
        hold.release()
    with pytest.raises(raa.Error, match="closed"):
        client.lock("closing").acquire()
    del hold, waiter
    assert descriptors() <= before


def test_ctrl_c_ends_a_wait_and_withdraws_it(lab, group, other):
    with other.lock("interrupt"):
        waiter = program(lab, group[0], """
            try:
                client.lock("interrupt").acquire()
            except KeyboardInterrupt:
                print("interrupted")
                signal.pause()""")
        wait_for_claims(group[0], "interrupt", 1, 1)
        waiter.signal(signal.SIGINT)
        waiter.wait_for("interrupted")
        wait_for_claims(group[0], "interrupt", 1, 0)
        assert waiter.running


def test_a_child_of_fork_holds_nothing_and_connects_by_itself(lab, group):
    parent = program(lab, group[0], """
        import warnings
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # from Python 3.12 on
        lock = client.lock("fork")
        with lock as hold:
            if child := os.fork():
                signal.pause()
            print("held:", hold.held)
        with lock as own:
            print("later:", own.token > hold.token)""")
    parent.wait_for("held: False")
    wait_for_claims(group[1], "fork", 1, 1)
    assert claims(group[1], "fork", "holders")[0]["pid"] == parent.pid
    parent.kill()
    wait_until(lambda: "later: True" in parent.out)
    assert parent.err == ""


def test_a_hold_outlives_a_restart_but_not_the_majority(lab):
    a, b, c = lab.group(3, lease=f"{LEASE}s", state=True)
    with raa.Client(a.socket) as client, ThreadPoolExecutor(1) as pool:
        with client.lock("x") as hold:
            waiter = pool.submit(client.lock("x", timeout=PATIENCE).acquire)
            wait_for_claims(b, "x", 1, 1)
            a.restart().wait_ready()
            wait_for_claims(a, "x", 1, 1)
            assert hold.held and claims(a, "x", "holders")[0]["token"] == hold.token
        with pytest.raises(raa.LockLost, match="not renewed"), waiter.result() as hold:
            b.kill()
            c.kill()
            wait_until(lambda: not hold.held)
        with pytest.raises(TimeoutError) as raised:
            client.lock("y").acquire(timeout=0.1)
        assert raised.type is raa.NoAnswer


@pytest.mark.parametrize("name, how, error, words", [
    ("", {}, ValueError, "lock name"), ("a\0b", {}, ValueError, "NUL"), ("é" * 128, {}, ValueError, "255"),
    (7, {}, TypeError, "str"), ("x", {"label": "x" * 129}, ValueError, "128"),
    ("x", {"limit": 0}, ValueError, "1 to 128"), ("x", {"limit": 2 ** 32 + 1}, ValueError, "1 to 128"),
    ("x", {"limit": 2, "shared": True}, ValueError, "either"), ("x", {"timeout": "5"}, TypeError, "seconds"),
    ("x", {"timeout": -2}, ValueError, "seconds"), ("x", {"timeout": math.nan}, ValueError, "seconds")])
def test_a_wrong_argument_is_named(client, name, how, error, words):
    with pytest.raises(error, match=words):
        client.lock(name, **how).acquire()


def test_a_generator_cannot_be_decorated(client):
    with pytest.raises(TypeError, match="generator"):
        client.lock("x")(lambda: (yield))


def test_a_remote_hold_outlives_its_node_and_a_key_keeps_to_its_role(lab):
    keys = Keys(lab)
    web, watcher = keys.make("web"), keys.make("wall", "--role", "watch")
    first, witness, _ = lab.group(3, *keys.options, lease=4, state=True)
    with raa.Client(first.address, key_file=web.path) as client, client.lock("x") as hold:
        first.kill()
        wait_until(lambda: [(claim["user"], claim["token"], claim["node"] != first.address)
                            for claim in claims(witness, "x", "holders")] == [("web", hold.token, True)])
        assert hold.held
    with raa.Client(witness.address, key_file=watcher.path) as client, pytest.raises(PermissionError):
        client.lock("x").acquire()


def test_a_missing_node_is_a_connection_error(lab):
    with pytest.raises(ConnectionError, match="raa serve") as raised:
        raa.Client(lab.dir / "none.sock")
    assert raised.type is raa.Unavailable
