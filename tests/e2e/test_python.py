"""The Python package, in this process and in programs of their own, with local and with remote clients."""
import asyncio
import contextlib
import contextvars
import ctypes
import fcntl
import functools
import gc
import json
import math
import select
import shutil
import signal
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest

from harness import BRIEF_WAIT, BUILD, PATIENCE, PATIENT, Keys, wait_until
from jobs import SANITIZED, claims, queue

if SANITIZED:
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)
sys.path.insert(0, str(BUILD / "python"))
import raa  # noqa: E402

pytestmark = pytest.mark.xdist_group("python")
LEASE = 3


def keyed_group(lab, *options):
    keys = Keys(lab)
    key = keys.make("web")
    return lab.group(3, *keys.options, *options, lease=f"{LEASE}s", state=True), key, keys


@pytest.fixture(scope="module")
def group_and_key(shared_lab):
    return keyed_group(shared_lab, *PATIENT)[:2]


@pytest.fixture
def group(group_and_key):
    return group_and_key[0]


@pytest.fixture(params=["local", "remote"])
def where(request, group_and_key):
    """Gives the variables that lead a client to the node with that number."""
    group, key = group_and_key
    if request.param == "remote":
        return lambda number: key.at(group[number]).env
    return lambda number: {"RAA_NODE": group[number].socket}


@pytest.fixture
def client(where):
    with raa.Client(*where(0).values()) as client:
        yield client


@pytest.fixture
def other(where):
    with raa.Client(*map(str, where(1).values())) as client:
        yield client


@pytest.fixture
def program(lab, where):
    def start(text, first=""):
        source = f"{first}\nimport os, signal, sys, time, raa\nclient = raa.Client()\n{textwrap.dedent(text)}"
        return lab.start(sys.executable, "-Bu", "-W", "ignore::DeprecationWarning", "-c", source,
                         env=where(0) | {"PYTHONPATH": BUILD / "python"})

    return start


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
        for how in [{"timeout": BRIEF_WAIT}, {"timeout": timedelta(0)}, {"blocking": False}]:
            for lock, again in [(client.lock("busy", **how), {}), (client.lock("busy"), how)]:
                with pytest.raises(TimeoutError, match="busy") as raised:
                    lock.acquire(**again)
                assert raised.type is raa.Timeout
        assert lock.try_acquire() is None
        assert lock.locked() and not lock.owned()
    with lock.acquire(timeout=math.inf):
        assert lock.owned() and lock.is_locked
    wait_until(lambda: not lock.locked())


def test_shared_holds_and_semaphores(client, other):
    with client.lock("doc", shared=True), other.lock("doc", shared=True, timeout=PATIENCE):
        assert other.lock("doc").try_acquire() is None
    with client.lock("pool", limit=2) as first, other.lock("pool", limit=2, timeout=PATIENCE) as second:
        assert {first.slot, second.slot} == {1, 2}
        assert client.lock("pool", limit=2).try_acquire() is None


def test_only_its_holder_enters_a_lock_again_or_releases_it(client):
    lock = client.lock("again")

    @lock
    def token():
        return lock.acquire().token

    with lock as hold:
        assert token() == hold.token
        lock.release()
        assert hold.held and in_thread(lock.try_acquire) is None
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


def test_a_block_in_a_generator_or_a_stack_ends_its_own_hold_wherever_it_ends(client):
    lock = client.lock("places", limit=2)

    def rows():
        with lock as hold:
            yield hold

    generator = rows()
    theirs = in_thread(generator.__next__)
    with lock as mine:
        generator.close()
        assert mine.held and not theirs.held

    async def main():
        stacks = contextlib.AsyncExitStack(), contextlib.AsyncExitStack()
        first, second = await asyncio.gather(*(stack.enter_async_context(lock) for stack in stacks))
        await stacks[0].aclose()
        assert second.held and not first.held
        await stacks[1].aclose()

    asyncio.run(main())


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
        return lock.try_acquire()

    @lock
    async def parent():
        assert lock.owned() and await asyncio.create_task(attempt()) is None

    async def main():
        await parent()
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        with await asyncio.to_thread(lock.acquire):
            assert await asyncio.to_thread(lock.try_acquire) is None
        hold = await asyncio.wait_for(lock.acquire_async(), PATIENCE)
        lock.release()
        assert not hold.held

    asyncio.run(main())


async def in_a_group(coroutine):
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(coroutine)
    return task.result()


# Each takes a Lock and a timeout.
WRAPPINGS = {
    "none": lambda lock, timeout: lock.acquire_async(timeout=timeout),
    "wait_for": lambda lock, timeout: asyncio.wait_for(lock.acquire_async(), timeout),
    "shield": lambda lock, timeout: asyncio.shield(lock.acquire_async(timeout=timeout)),
    "gather": lambda lock, timeout: asyncio.gather(lock.acquire_async(timeout=timeout)),
    "wait_for in shield": lambda lock, timeout: asyncio.shield(
        asyncio.wait_for(lock.acquire_async(), timeout)),
    "task group": lambda lock, timeout: in_a_group(lock.acquire_async(timeout=timeout)),
    "to_thread": lambda lock, timeout: asyncio.to_thread(lock.acquire, timeout=timeout),
    "executor": lambda lock, timeout: asyncio.get_running_loop().run_in_executor(
        None, functools.partial(lock.acquire, timeout=timeout)),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("mode, places", [({}, 1), ({"shared": True}, 2), ({"limit": 2}, 2)], ids=str)
def test_a_hold_is_of_the_task_that_asked_however_that_is_wrapped(group, client, wrapping, mode, places):
    lock, take = client.lock("wrapped", **mode), WRAPPINGS[wrapping]

    async def holder(inside, leave):
        await take(lock, PATIENCE)
        inside.release()
        await leave.wait()
        assert lock.owned()
        lock.release()
        assert not lock.owned()

    async def outsider():
        if "shared" not in mode:
            with pytest.raises((TimeoutError, ExceptionGroup)):
                await take(lock, 0.05)
        assert not lock.owned() and not await asyncio.to_thread(lock.owned)
        with pytest.raises(raa.NotHeld):
            lock.release()

    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        inside, leave = asyncio.Semaphore(0), asyncio.Event()
        async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as tasks:
            for _ in range(places):
                tasks.create_task(holder(inside, leave))
                await inside.acquire()
            await tasks.create_task(outsider())
            wait_for_claims(group[1], "wrapped", places, 0)
            leave.set()

    asyncio.run(main())
    wait_for_claims(group[1], "wrapped", 0, 0)


def test_a_holder_enters_again_through_a_wrapper_but_a_task_that_is_handed_the_call_does_not(client):
    lock = client.lock("handed")

    async def worker(call):
        with pytest.raises(TimeoutError):
            await call

    async def main():
        async with asyncio.timeout(PATIENCE), lock as hold:
            for wrap in [lambda call: asyncio.wait_for(call, PATIENCE), asyncio.shield, asyncio.gather,
                         asyncio.create_task]:
                assert await wrap(lock.acquire_async()) in (hold, [hold])
                lock.release()
                await asyncio.create_task(worker(wrap(lock.acquire_async(timeout=0.05))))
            await asyncio.create_task(worker(lock.acquire_async(timeout=0.05)))
            with pytest.raises(raa.Deadlock):
                lock.acquire().detach()
            with pytest.raises(raa.Deadlock), lock:
                hold.detach()
            with pytest.raises(raa.Deadlock), lock.acquire():
                hold.detach()
            assert hold.held
        assert not hold.held

    asyncio.run(main())


def test_tasks_that_share_a_context_and_stacks_that_are_given_the_lock_keep_to_their_own_holds(client):
    lock, context = client.lock("own", limit=2), contextvars.copy_context()

    async def work(leave):
        async with contextlib.AsyncExitStack() as stack:
            hold = await lock.acquire_async()
            stack.push_async_exit(lock)
            await leave.wait()
            assert lock.owned()
        return hold

    async def main():
        async with asyncio.timeout(PATIENCE), lock as mine:
            leave = asyncio.Barrier(2)
            theirs = asyncio.create_task(work(leave), context=context)
            await asyncio.create_task(bystander(leave), context=context)
            assert not (await theirs).held and mine.held

    async def bystander(leave):
        while not leave.n_waiting:
            await asyncio.sleep(0.01)
        assert not lock.owned()
        await leave.wait()

    asyncio.run(main())


def test_a_job_inherits_nothing_from_the_last_one_on_its_thread(client):
    lock = client.lock("jobs")
    with ThreadPoolExecutor(1) as pool:
        with pool.submit(lambda: lock.acquire()).result():
            assert pool.submit(lambda: (lock.owned(), lock.try_acquire())).result() == (False, None)
            assert isinstance(pool.submit(lock.release).exception(), raa.NotHeld)

        hold = pool.submit(lock.acquire).result()
        assert not lock.owned() and pool.submit(lock.owned).result()
        assert pool.submit(lock.try_acquire).result() is None
        assert not in_thread(lambda: pool.submit(lock.owned).result())
        pool.submit(lock.release).result()
        assert not hold.held


@pytest.mark.parametrize("waits", [
    'client.lock("b").acquire(); client.lock("b").acquire()',
    'with client.lock("b"), raa.Client().lock("b"): pass',
    'with client.lock("b", shared=True), client.lock("b"): pass',
    'with client.lock("b", limit=2), raa.Client().lock("b", limit=2), client.lock("b", limit=2): pass',
    "asyncio.run(in_one_task())", "asyncio.run(blocking_the_loop())"])
def test_a_wait_for_oneself_is_refused(program, waits):
    stuck = program(f"""
        import asyncio

        async def in_one_task():
            await client.lock("b").acquire_async()
            await raa.Client().lock("b").acquire_async()

        async def block():
            client.lock("b").acquire()

        async def blocking_the_loop():
            async with client.lock("b"):
                await asyncio.create_task(block())

        {waits}""")
    assert stuck.wait() == 1 and "raa.Deadlock: " in stuck.err


def test_a_wait_that_can_end_is_not_refused(lab, group, client, other):
    elsewhere, = lab.group(1)
    with client.lock("apart"), raa.Client(elsewhere.socket) as stranger, stranger.lock("apart") as hold:
        assert hold.held

    lock = client.lock("apart")
    handed = lock.acquire().detach()
    assert not lock.owned()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: wait_for_claims(group[0], "apart", 1, 1) or handed.release())
        with lock as hold:
            assert hold.token > handed.token

    async def main():
        async with client.lock("apart"):
            next_in_line = asyncio.create_task(other.lock("apart").acquire_async())
            await asyncio.sleep(0)
        (await next_in_line).release()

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


def test_a_hold_outlasts_its_objects_and_a_lease_without_the_gil(group, client, where):
    hold, name = client.lock("gil").acquire(), f"garbage {len(where(0))}"  # It stays held for good.
    orphan = raa.Client(*where(0).values()).lock(name).acquire().token
    gc.collect()
    ctypes.PyDLL(None).sleep(LEASE + 1)
    assert hold.held and [claim["token"] for claim in claims(group[1], name, "holders")] == [orphan]


def test_closing_ends_holds_and_waits_and_leaves_no_descriptor(group, where):
    def descriptors():
        gc.collect()
        return psutil.Process().num_fds()

    before = descriptors()
    with ThreadPoolExecutor(1) as pool, raa.Client(*where(0).values()) as client:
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
    wait_until(lambda: descriptors() <= before)  # ZeroMQ closes its own on another thread.


def test_ctrl_c_ends_a_wait_and_withdraws_it(program, group, other):
    with other.lock("interrupt"):
        waiter = program("""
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


def test_a_child_of_fork_holds_nothing_and_connects_by_itself(program, group):
    parent = program("""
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


def test_a_worker_that_has_released_may_exit_at_once(program, group):
    workers = program("""
        import multiprocessing

        def work():
            with client.lock(name):
                pass

        for number in range(30):
            name = f"worker {os.getpid()} {number}"
            worker = multiprocessing.get_context("fork").Process(target=work)
            worker.start()
            worker.join()""")
    assert (workers.wait(), workers.err) == (0, "")

    def reasons():
        holds = map(json.loads, group[0].client("history", "--json").out.splitlines())
        found = [hold.get("reason") for hold in holds if hold["lock"].startswith(f"worker {workers.pid} ")]
        return len(found) == 30 and all(found) and set(found)

    assert wait_until(reasons) == {"released"}


def test_a_forked_worker_keeps_no_connection_of_a_waiter_that_is_killed(program, group, other):
    with other.lock("orphan"):
        parent = program("""
            if os.fork() == 0:
                print("worker", os.getpid())
                signal.pause()
            client.lock("orphan").acquire()""")
        parent.wait_for("worker .*\n")
        wait_for_claims(group[0], "orphan", 1, 1)
        parent.kill()
        assert psutil.Process(int(parent.out.split()[1])).connections("all") == []
    with other.lock("orphan", timeout=PATIENCE):
        assert "client_silent" not in group[0].client("history", "--json", "orphan").out


def test_a_runtime_may_unload_the_library_while_its_threads_run(lab, group, where):
    # The first library that defines certain symbols of C++ is never unloaded. Node.js has them already.
    shutil.copy(BUILD / "libraa-client.so", lab.dir / "first.so")
    runtime = lab.start(sys.executable, "-uc", textwrap.dedent(f"""
        import _ctypes, ctypes, signal
        ctypes.CDLL("./first.so")
        library, client, hold = ctypes.CDLL("{BUILD}/libraa-client.so"), ctypes.c_void_p(), ctypes.c_void_p()
        assert library.raa_open(None, None, ctypes.byref(client)) == 0
        assert library.raa_lock(client, b"unloaded", ctypes.c_int64(-1), None, ctypes.byref(hold)) == 0
        _ctypes.dlclose(library._handle)
        print("unloaded")
        signal.pause()"""), env=where(0))
    runtime.wait_for("unloaded")
    wait_until(lambda: not runtime.running
               or any(claim["age_us"] > LEASE * 1e6 for claim in claims(group[0], "unloaded", "holders")))
    assert runtime.running


@pytest.mark.parametrize("package, patch", [("eventlet", "eventlet.monkey_patch()"),
                                            ("gevent", "import gevent.monkey; gevent.monkey.patch_all()")])
def test_green_threads_run_while_one_waits_and_each_has_its_own_hold(program, package, patch):
    green = program(f"""
        lock, inside = client.lock("green"), []

        def work(number):
            assert not lock.owned()
            with lock:
                inside.append(number)
                {package}.sleep(0.01)
                assert inside.pop() == number and not inside
            print("done")

        for thread in [{package}.spawn(work, number) for number in range(5)]:
            thread.{"wait" if package == "eventlet" else "get"}()""", first=f"import {package}; {patch}")
    assert (green.wait(), green.out) == (0, "done\n" * 5)


def test_a_running_program_reads_its_key_again(lab, monkeypatch):
    group, key, keys = keyed_group(lab)
    monkeypatch.chdir(lab.dir)
    monkeypatch.setenv("RAA_KEY_FILE", key.path.name)
    with raa.Client(group[0].address) as client, client.lock("x") as hold:
        monkeypatch.chdir("/")
        keys.replace(key, group)
        with client.lock("y", timeout=PATIENCE):
            wait_until(lambda: [claim["user"] for claim in claims(group[1], "x", "holders")] == ["new"])
        assert hold.held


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


def test_what_runs_after_its_call_cannot_be_decorated(client):
    with pytest.raises(TypeError, match="generator"):
        client.lock("x")(lambda: (yield))
    with pytest.raises(TypeError, match="without the lock"):
        client.lock("x")(contextlib.contextmanager(lambda: (yield)))()
    sleeping = asyncio.sleep(0)
    with pytest.raises(TypeError, match="without the lock"), contextlib.closing(sleeping):
        client.lock("x")(lambda: sleeping)()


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


def test_a_file_that_is_no_key_is_a_wrong_argument(lab):
    (lab.dir / "junk").touch(0o600)
    with pytest.raises(ValueError, match="junk"):
        raa.Client(f"127.0.0.1:{lab.port()}", lab.dir / "junk")


def test_a_missing_node_is_a_connection_error(lab):
    with pytest.raises(ConnectionError, match="raa serve") as raised:
        raa.Client(lab.dir / "none.sock")
    assert raised.type is raa.Unavailable


def test_a_durable_hold_outlives_its_client(where, other, request):
    name = request.node.name
    with raa.Client(*where(0).values()) as client:
        hold = client.acquire(name, ttl=timedelta(hours=1), owner="ann", limit=1, label="web")
    assert hold.slot == 1 and 3000 < hold.valid_for < 3600
    with pytest.raises(raa.Timeout):
        other.acquire(name, ttl=None, timeout=0)
    assert other.renew(name, owner="ann").token == hold.token
    assert other.release(name, token=hold.token) and not other.release(name, owner="ann")
    with pytest.raises(raa.LockLost):
        other.renew(name, token=hold.token)
    with pytest.raises(ValueError):
        other.release(name)
    with pytest.raises(ValueError, match="a TTL is above 0"):
        other.acquire(name, ttl=-1)
    assert other.acquire(name, ttl=None).valid_for is None


def test_ctrl_c_ends_the_wait_for_a_durable_hold(shared_lab, group, where, client, request):
    name = request.node.name
    with client.lock(name):
        waiter = shared_lab.start(sys.executable, "-Bc",
                                  f"import raa; raa.Client().acquire({name!r}, ttl=None)",
                                  env=where(1) | {"PYTHONPATH": BUILD / "python"})
        wait_until(lambda: claims(group[0], name, "waiters"))
        waiter.stop(signal.SIGINT)
        assert "KeyboardInterrupt" in waiter.err
        wait_until(lambda: not claims(group[0], name, "waiters"))
    client.lock(name, timeout=PATIENCE).acquire().release()
