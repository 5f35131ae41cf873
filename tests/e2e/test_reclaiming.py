"""Holds that outlive their node, rolling restarts, and what a node tells systemd."""
import select
import signal
import socket
from pathlib import Path

import pytest

from harness import BUILD, wait_until
from harness.mounts import Mounts
from jobs import CHECKED, STUBBORN, claims, hold, queue, supervisor_of

# It tells of any signal, and ends once the file `done` exists.
JOB = CHECKED + """trap 'echo signalled' TERM HUP INT USR2; echo inside $RAA_TOKEN
                   while [ ! -e done ]; do sleep 0.2; done"""


def restart(node, how):
    assert node.process.stop(how) == (0 if how == signal.SIGUSR2 else -how)
    node.start()


def safe_to_restart(node, wait="20s", *more):
    return node.client("status", "--wait", wait, "--safe-to-restart", *more)


def wait_reclaimed(node, lock):
    """Returns the hold's token."""
    node.wait_ready()
    return wait_until(lambda: [claim["token"] for claim in claims(node, lock, "holders")
                               if claim["node"] == node.address], "the hold to be reclaimed")[0]


def finish(lab, jobs):
    (lab.dir / "done").touch()
    assert [job.wait() for job in jobs] == [0] * len(jobs)
    assert not any("signalled" in job.out or job.err for job in jobs)


def test_a_job_keeps_its_lock_through_ten_restarts(lab):
    group = lab.group(3, lease="2s", state=True)
    safe_to_restart(group[0])
    job = hold(group[0], "x", line=JOB)
    token = int(job.out.split()[1])
    waiters = [queue(node, "x", line=CHECKED + "echo $RAA_TOKEN") for node in group]

    for how in [signal.SIGUSR2, signal.SIGKILL] * 5:
        restart(group[0], how)
        assert wait_reclaimed(group[0], "x") == token
    assert safe_to_restart(group[0]).code == 0  # so every earlier lease has run out
    assert all(waiter.running and not waiter.out for waiter in waiters)

    finish(lab, [job, *waiters])
    assert all(int(waiter.out) > token for waiter in waiters)


def test_a_rolling_restart_loses_no_job(lab):
    group = lab.group(3, lease="2s", state=True)
    monitor = lab.monitor("--json", *group.addresses)
    jobs = [hold(node, f"x{node.port}", line=JOB) for node in group]
    waiters = [queue(group[index - 1], f"x{node.port}") for index, node in enumerate(group)]

    assert safe_to_restart(group[0]).code == 0
    for node in group:
        restart(node, signal.SIGUSR2)
        check = safe_to_restart(node)
        assert check.code == 0 and "waiting: " in check.err and "own jobs" not in check.err
    assert not any(waiter.out for waiter in waiters)

    finish(lab, jobs + waiters)
    code = monitor.stop()
    assert (monitor.json_lines()[-1]["verdict"], code) == ("clean", 0)


def test_a_wait_keeps_counting_and_at_least_keeps_its_end(lab):
    group = lab.group(3, lease="2s")
    job = hold(group[0], "x", "--at-least", "1h", line=JOB)
    waiter = queue(group[0], "x", "-w", "3s")
    restart(group[0], signal.SIGUSR2)
    wait_reclaimed(group[0], "x")
    assert waiter.wait() == 1

    finish(lab, [job])
    kept, = claims(group[1], "x", "holders")
    assert 3500e6 < kept["kept_us"] < 3598e6
    shown = group[1].client("status").out
    assert "by --at-least" in shown and f"pid {job.pid}" not in shown


def test_a_reclaimed_lock_outlasts_the_job_when_the_supervisor_is_killed(lab):
    group = lab.group(3, lease="2s")
    job = hold(group[0], "x", line=STUBBORN)
    restart(group[0], signal.SIGUSR2)
    assert safe_to_restart(group[0]).code == 0
    waiter = queue(group[1], "x")

    # Tracing keeps the front from ending the orphans; a plain stop would not, as it wakes itself.
    supervisor = supervisor_of(job)
    tracer = lab.start("/usr/bin/python3", "-c", f"""import ctypes, os, signal
assert ctypes.CDLL(None).ptrace(16, {job.pid}, 0, 0) == 0
os.wait(); print("held", flush=True); signal.pause()""")
    tracer.wait_for("held")
    supervisor.kill()
    assert group[2].client("lock", "-w", "200ms", "x", "true").code != 0
    tracer.kill()
    job.signal(signal.SIGCONT)
    assert (job.wait(), waiter.wait()) == (75, 0)


def test_a_holder_keeps_its_end_open_when_the_node_only_stops_writing(lab):
    group = lab.group(3, lease="2s")
    path = lab.dir / "relay.sock"
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as node:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(30)
        node.connect(str(group[0].socket))
        program = lab.start(BUILD / "raa_test_daemon", "hold", path, "x")
        with listener.accept()[0] as first:
            def relayed_until_inside():
                for end in select.select([first, node], [], [], 0)[0]:
                    (node if end is first else first).sendall(end.recv(65536))
                return "inside" in program.err

            wait_until(relayed_until_inside)
            first.shutdown(socket.SHUT_WR)
            with listener.accept()[0]:
                watch = select.poll()
                watch.register(first, select.POLLRDHUP)
                assert not watch.poll(0)


def test_a_job_ends_if_its_node_is_not_back_in_time(lab):
    group = lab.group(3)
    job = hold(group[0], "x", line=STUBBORN)
    waiter = queue(group[1], "x")
    assert group[0].process.stop(signal.SIGUSR2) == 0
    assert (job.wait(), waiter.wait()) == (75, 0)
    assert "not renewed" in job.err


@pytest.mark.parametrize("size, algorithm", [(2, "ricart-agrawala"), (3, "maekawa")])
def test_where_nothing_can_be_reclaimed_the_signal_is_a_clean_stop(lab, size, algorithm):
    group = lab.group(size, "-a", algorithm)
    check = safe_to_restart(group[0])
    assert (check.code, "no majority without" in check.err) == ((69, True) if size == 2 else (0, False))
    assert ("own jobs under maekawa" in check.err) == (size == 3)
    job = hold(group[0], "x")
    assert group[0].process.stop(signal.SIGUSR2) == 0
    assert job.wait() == 75 and "the node is stopping" in job.err


def test_status_shows_a_silent_member_and_what_it_holds_up(lab):
    group = lab.group(3, lease="3s")
    silent = group[2]
    hold(silent, "x")
    queue(group[0], "x")
    silent.kill()

    check = safe_to_restart(group[0], "0")
    assert check.code == 69 and f"{silent.address} does not answer" in check.err
    wait_until(lambda: claims(group[0], "x", "waiters")[0].get("blocked_by"))
    status = group[0].status()
    assert [request["node"] for request in status["locks"][0]["waiters"][0]["blocked_by"]] == [silent.address]
    assert status["passed_over"] == [silent.address] and not status["safe_to_restart"]
    shown = group[0].client("status").out
    assert f"passing over a silent node of {silent.address}" in shown
    assert f"of {silent.address}, which is silent" in shown


def test_a_member_with_a_full_disk_is_named_and_makes_a_restart_unsafe(lab):
    group = lab.group(3, lease="2s", state=True, start=False)
    full = group[2]
    full.host = Mounts(lab, f"""mkdir {full.state_dir}
                                mount -t tmpfs -o size=1m,mode=700 disk {full.state_dir}
                                cat /dev/zero >{full.state_dir}/filler || true""")
    group.start()[0].wait_ready()
    assert "No space left" in wait_until(lambda: group[0].status()["members"][2].get("disk_fault"))
    obstacle = f"{full.address} cannot write its state directory"
    wait_until(lambda: group[0].status()["restart_obstacles"] == [obstacle])
    check = safe_to_restart(group[0], "0")
    assert check.code == 69 and f"\n{full.address} cannot write its state directory: " in check.out

    Path(f"{full.host.root}{full.state_dir}/filler").unlink()
    assert safe_to_restart(group[0]).code == 0


@pytest.mark.parametrize("command", ["checkpoint take", "eventcount advance x -w 500ms"])
def test_what_follows_a_plain_wait_works_on_a_restarted_node(lab, command):
    node = lab.group(3, lease="2s", state=True)[0]
    assert not node.restart().wait_ready().status()["safe_to_restart"]
    done = node.client(*command.split())
    assert done.code == 0 and (done.out == "1\n" or command == "checkpoint take")


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_of_a_node_that_listens_though_its_peers_are_down(lab, abstract):
    node = lab.group(3, start=False)[0]
    path = str(lab.dir / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" * abstract + path)
        manager.settimeout(30)
        node.start(env={"NOTIFY_SOCKET": "@" * abstract + path})
        assert manager.recv(100) == b"READY=1"
    assert node.status()["standing"] == "forming"
