"""Python's once, status and watch, a client's own lease, and the manual's election of a leader."""
import asyncio
import contextlib
import json
import select
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest

from harness import BRIEF_WAIT, BUILD, PATIENCE, PATIENT, Keys, wait_until
from harness.pages import Page
from jobs import SANITIZED, claims, hold as hold_by_command, queue

if SANITIZED:
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)
sys.path.insert(0, str(BUILD / "python"))
import raa  # noqa: E402

pytestmark = pytest.mark.xdist_group("python-coordination")


def keyed_group(lab, lease, *prefixes):
    keys = Keys(lab)
    key = keys.make("web", *prefixes)
    return lab.group(3, *keys.options, *PATIENT, lease=lease, state=True), key


@pytest.fixture(scope="module")
def group_and_key(shared_lab):
    return keyed_group(shared_lab, "10s")


@pytest.fixture
def group(group_and_key):
    return group_and_key[0]


@pytest.fixture(params=["local", "remote"])
def env(request, group_and_key):
    group, key = group_and_key
    return key.at(group[0]).env if request.param == "remote" else {"RAA_NODE": group[0].socket}


@pytest.fixture
def client(env):
    with raa.Client(*env.values()) as client:
        yield client


@pytest.fixture
def name(request):
    return request.node.name


def python(lab, env, source, *arguments):
    return lab.start(sys.executable, "-B", "-W", "ignore::DeprecationWarning", "-c", textwrap.dedent(source),
                     *arguments, env=env | {"PYTHONPATH": BUILD / "python"})


@contextlib.contextmanager
def watching(client, name):
    """A watch that ends after a while, so that a test that waits in vain fails."""
    with client.watch(name) as watch:
        timer = threading.Timer(PATIENCE, watch.close)
        timer.start()
        try:
            yield watch
        finally:
            timer.cancel()


def tokens(status):
    return [holder.token for holder in status.holders]


def next_sure(watch):
    return tokens(next(status for status in watch if status.complete))


def runs(node, name):
    listed = node.client("jobs", name, "--json", check=True).out
    return [(run["key"], run["ended"], run.get("exit_code")) for run in json.loads(listed)["runs"]]


def runs_here(client, name, key, **how):
    with client.once(name, key, **how) as hold:
        return hold is not None and hold.held


def test_once_shares_its_records_with_the_command(group, client, name):
    with pytest.raises(ZeroDivisionError), client.once(name, "a"):
        1 / 0
    assert [runs_here(client, name, "a"), runs_here(client, name, "a")] == [True, False]
    assert group[1].client("once", "--key", "a", name, "echo", "ran", check=True).out == ""
    assert group[1].client("once", "--key", "b", name, "echo", "ran", check=True).out == "ran\n"
    with client.once(name, "b") as hold, client.lock(name, timeout=PATIENCE):
        assert hold is None
    wait_until(lambda: runs(group[2], name) == [("a", "exited", 1), ("a", "exited", 0), ("b", "exited", 0)])


def test_threads_and_tasks_run_a_job_once(client, name):
    async def in_task():
        async with client.once(name, "tasks") as hold:
            await asyncio.sleep(0)
            return hold is not None

    async def in_tasks():
        return await asyncio.gather(*(in_task() for _ in range(8)))

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: runs_here(client, name, "threads"), range(8))) == 1
    assert sum(asyncio.run(in_tasks())) == 1


def test_a_job_that_lost_its_lock_is_not_recorded(group, client, name):
    with pytest.raises(raa.LockLost, match="not recorded"), client.once(name, "a") as hold:
        breaker = group[1].start_client("break", name)
        wait_until(lambda: not hold.held)
    assert breaker.wait() == 0 and runs_here(client, name, "a")
    wait_until(lambda: [ended for _, ended, _ in runs(group[2], name)] == ["lock_lost", "exited"])


def test_the_manuals_job_runs_once(group):
    [block] = Page("docs/manual/programs.md").section("Run a job once").blocks()
    ran = []
    for node in group:
        with raa.Client(node.socket) as client:
            exec(block.text, {"client": client, "migrate": lambda: ran.append(True)})
    assert ran == [True]


def test_a_cancelled_task_leaves_its_job_recorded_only_if_it_had_ended(client, name):
    async def job(key, finishes):
        async with client.once(name, key):
            asyncio.current_task().cancel()
            if not finishes:
                await asyncio.sleep(PATIENCE)

    for key, finishes in [("cut short", False), ("finished", True)]:
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(job(key, finishes))
        assert runs_here(client, name, key, timeout=PATIENCE) != finishes


def test_once_refuses_misuse_and_keeps_no_lock(client, name):
    with pytest.raises(ValueError, match="a key"):
        runs_here(client, name, "")
    with (once := client.once(name, "a", timeout=PATIENCE)):
        with pytest.raises(raa.Deadlock):
            runs_here(client, name, "b")
        with pytest.raises(raa.Timeout):
            runs_here(client, name, "b", timeout=BRIEF_WAIT)
        with pytest.raises(RuntimeError, match="one block"), once:
            pass


def test_a_status_lists_holders_and_waiters_as_the_command_does(group, client, name):
    assert client.status(name) == raa.Status((), (), omitted=0, complete=True, skipped=False)
    began = time.monotonic()
    durable = client.acquire(name, ttl=None, owner="ann", limit=2)
    job = hold_by_command(group[1], name, "--limit", "2", "--label", "größe")
    waiters = [queue(node, name) for node in group[1:]]
    status = client.status(name)
    stored, running = sorted(status.holders, key=lambda it: it.owner is None)
    assert (stored.token, stored.owner, stored.slot) == (durable.token, "ann", durable.slot)
    [shown] = [it for it in claims(group[2], name, "holders") if it["token"] != durable.token]
    assert running == raa.Claim(shown["token"], "größe", socket.gethostname(), job.pid, shown["user"],
                                "shared", 3 - durable.slot, None, running.age)
    assert 0 < running.age < time.monotonic() - began
    assert [(it.pid, it.token, it.mode) for it in status.waiters] == [(it.pid, None, "exclusive")
                                                                      for it in waiters]


def test_a_holder_learns_that_somebody_waits(group, client, name):
    with client.lock(name) as hold:
        assert not hold.awaited()
        waiter = queue(group[1], name)
        assert hold.awaited()
        waiter.stop()
        wait_until(lambda: not hold.awaited())
    with pytest.raises(raa.LockLost, match="released"):
        hold.awaited()


def test_a_silent_member_is_no_sure_nobody(lab):
    group = lab.group(3, lease="10s")
    hold_by_command(group[2], "there")
    with raa.Client(group[0].socket) as client, client.lock("here") as hold:
        group[2].freeze()
        with pytest.raises(raa.Unavailable, match="cannot tell whether anybody holds 'there'"):
            client.status("there")
        with pytest.raises(raa.Unavailable, match="cannot tell"):
            client.lock("there").locked()
        status = client.status("here")
        assert (tokens(status), status.complete) == ([hold.token], False)
        with watching(client, "there") as watch:
            assert next(watch) == raa.Status((), (), omitted=0, complete=False, skipped=False)
            group[2].thaw()
            assert len(next_sure(watch)) == 1
            group[0].freeze()
            assert not next(watch).complete
            group[0].thaw()
            assert len(next_sure(watch)) == 1


def test_a_watch_gives_the_present_holders_and_each_change(client, name):
    lock = client.lock(name, shared=True)
    first = lock.acquire().detach()
    with watching(client, name) as watch:
        assert next_sure(watch) == [first.token]
        second = lock.acquire()
        assert next_sure(watch) == [first.token, second.token]
        first.release()
        assert next_sure(watch) == [second.token]
        second.release()
        assert next_sure(watch) == []
    assert list(watch) == []


def test_a_watch_counts_the_holders_that_it_cannot_list(client, name):
    holds = [client.lock(name, shared=True).acquire() for _ in range(130)]
    assert len(client.status(name).holders) == 130
    with watching(client, name) as watch:
        status = next(status for status in watch if status.holders)
        assert (len(status.holders), status.omitted, status.complete) == (128, 2, False)
        holds.pop().release()
        assert any(status.omitted == 1 for status in watch)


def test_a_watch_that_nobody_reads_skips_to_the_latest(client, name):
    with watching(client, name) as unread, watching(client, name) as read:
        assert next_sure(read) == []
        for _ in range(40):
            with client.lock(name) as hold:
                assert next_sure(read) == [hold.token]
            assert next_sure(read) == []
        with client.lock(name) as hold:
            seen = [next(unread)]
            while tokens(seen[-1]) != [hold.token]:
                seen.append(next(unread))
    assert seen[0].skipped and len(seen) <= 64


def test_a_watch_ends_from_another_thread_with_its_client_or_when_it_is_dropped(client, name):
    def descriptors():
        return psutil.Process().num_fds()

    before = descriptors()
    for _ in range(300):  # more than a node allows one key at a time
        client.watch(name)
    assert descriptors() < before + 100
    with ThreadPoolExecutor(1) as pool:
        for close in [raa.Watch.close, lambda _: client.close()]:
            watch = client.watch(name)
            assert next_sure(watch) == []
            loop = pool.submit(list, watch)
            wait_until(loop.running)
            close(watch)
            assert loop.result(PATIENCE) == []


def test_a_watch_under_asyncio(client, name):
    async def rest_of(watch):
        return [status async for status in watch]

    async def sure_tokens(watch):
        return tokens(await anext(status async for status in watch if status.complete))

    async def main():
        async with client.watch(name) as watch:
            assert await sure_tokens(watch) == []
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(watch), 0.05)
            async with client.lock(name) as hold:
                assert await sure_tokens(watch) == [hold.token]
                readers = asyncio.gather(rest_of(watch), rest_of(watch))
                await asyncio.sleep(0)
                watch.close()
                assert await readers == [[], []]

    asyncio.run(asyncio.wait_for(main(), PATIENCE))


def test_ctrl_c_ends_a_watch_and_a_child_has_its_own(lab, env):
    program = python(lab, env, """
        import os, raa
        client = raa.Client()
        watch = client.watch("forked")
        if os.fork() == 0:
            try:
                next(watch)
            except raa.Error as error:
                watch.close()
                del watch
                print(error, next(client.watch("forked")).holders, flush=True)
            os._exit(0)
        os.wait()
        for status in watch:
            print("parent", status.holders, flush=True)""")
    program.wait_for(r"do not survive fork.* \(\)\nparent \(\)")
    assert program.stop(signal.SIGINT) == -signal.SIGINT and "KeyboardInterrupt" in program.err


@pytest.mark.parametrize("package, patch", [("eventlet", "eventlet.monkey_patch()"),
                                            ("gevent", "import gevent.monkey; gevent.monkey.patch_all()")])
def test_green_threads_run_while_one_watches(lab, env, name, package, patch):
    program = python(lab, env, f"""
        import {package}; {patch}
        import raa
        client = raa.Client()
        watch = client.watch({name!r})
        next(watch)
        {package}.spawn(client.lock({name!r}, label="green").acquire)
        print(next(status for status in watch if status.holders).holders[0].label)""")
    assert (program.wait(), program.out) == (0, "green\n")


def test_a_watch_goes_on_after_a_restart_and_at_another_node(lab):
    group, key = keyed_group(lab, "4s")
    with (raa.Client(group[0].socket) as local, raa.Client(*key.at(group[0]).env.values()) as remote,
          raa.Client(group[2].socket) as holder,
          watching(local, "x") as stays, watching(remote, "x") as moves):
        assert next_sure(stays) == next_sure(moves) == []
        group[0].stop()
        assert next(status for status in stays if not status.complete).holders == ()
        with holder.lock("x") as hold:
            assert tokens(next(status for status in moves if status.holders)) == [hold.token]
            # The node comes back only while the watch is waiting for it.
            threading.Timer(0.3, group[0].start).start()
            assert next_sure(stays) == [hold.token]


def test_a_key_is_denied_outside_its_prefixes(lab):
    group, key = keyed_group(lab, "3s", "--prefix", "ours/")
    with raa.Client(*key.at(group[0]).env.values()) as client:
        def watch(name):
            with watching(client, name) as statuses:
                return next(statuses)

        for call in [client.status, watch, lambda name: runs_here(client, name, "a")]:
            assert call("ours/x")
            with pytest.raises(raa.Denied, match="outside the prefixes"):
                call("theirs/x")


def test_a_wrong_lease_is_refused(group):
    for lease, kind, words in [(0.1, ValueError, "at least 200"), (0, ValueError, "above 0"),
                               (-1, ValueError, "above 0"), ("2s", TypeError, "number of seconds")]:
        with pytest.raises(kind, match=words):
            raa.Client(group[0].socket, lease=lease)
    with raa.Client(group[0].socket, lease=timedelta(days=400)) as client, client.lock("long") as hold:
        assert hold.held


def test_a_grace_tells_the_holder_at_once_and_keeps_the_lock_until_its_release(group, env, name):
    with raa.Client(*env.values(), lease=3) as client:
        with pytest.raises(raa.LockLost, match="broken"), client.lock(name) as hold:
            waiter = queue(group[1], name, line="true")
            breaker = group[2].start_client("break", name, "--grace", "10m")
            assert select.select([hold], [], [], PATIENCE)[0] and not hold.held
            with pytest.raises(subprocess.TimeoutExpired):
                waiter.wait(5)  # With no grace, the lock would move on within the lease.
            assert tokens(client.status(name)) == [hold.token]
        assert (waiter.wait(), breaker.wait()) == (0, 0)


def test_a_holder_that_outstays_its_grace_loses_the_lock(group, env, name):
    with raa.Client(*env.values(), lease=3) as client:
        hold = client.lock(name).acquire()
        waiter = queue(group[1], name, line="true")
        assert group[2].client("break", name, "--grace", "500ms").code == waiter.wait() == 0
        assert not hold.held


def test_the_manuals_standby_takes_over_within_its_own_lease(lab, group_and_key):
    section = Page("docs/manual/programs.md").section("Elect a leader")
    candidate, follower = (block.text for block in section.blocks())
    group, key = group_and_key
    follows = python(lab, key.at(group[2]).env, follower)
    follows.wait_for("there is no leader")
    leader = python(lab, key.at(group[0]).env, candidate, "alpha:8080")
    first = int(leader.wait_for(r"leading with token (\d+)")[1])
    follows.wait_for("the leader is alpha:8080")
    standby = python(lab, key.at(group[1]).env, candidate, "beta:8080")
    wait_until(lambda: claims(group[2], "leader", "waiters"))
    assert standby.out == ""

    leader.kill()
    # The group's lease would take 9 seconds or more.
    assert int(standby.wait_for(r"leading with token (\d+)", timeout=8)[1]) > first
    follows.wait_for("the leader is beta:8080")

    group[2].client("break", "leader", check=True)
    standby.wait_for(r"broken.*\nleading with token")
