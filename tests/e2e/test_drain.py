"""raa drain."""
import os
import shutil

import pytest

from harness import BUILD, PATIENT, wait_until
from jobs import claims, hold


def test_a_drain_waits_for_the_holds_here_and_lets_other_hosts_go_on(lab):
    drained, other, _ = lab.group(3, *PATIENT, lease="2s")
    job = hold(drained, "backup")
    hold(other, "elsewhere")

    late = drained.client("drain", "--wait", "200ms")
    assert late.code == 1 and "stays drained" in late.err
    drain = drained.start_client("drain")
    drain.wait_for(f"waiting for .backup., held .* pid {job.pid} ")
    assert "elsewhere" not in drain.err

    waiter = drained.start_client("lock", "x", "echo", "ran")
    wait_until(lambda: claims(drained, "x", "waiters"))
    tried = drained.client("lock", "-n", "-E", "0", "y", "true")
    assert tried.code == 69 and "drained" in tried.err
    assert other.client("lock", "-n", "x", "true").code == 0
    assert drained.status().items() >= {"draining": True, "ready": False, "standing": "ready"}.items()
    assert drained.client("status").code == 69 and not other.status()["draining"]
    assert drained.client("status", "--wait", "20s", "--safe-to-restart").code == 0

    assert drain.running
    job.stop()
    assert drain.wait() == 0 and waiter.running
    assert drained.client("drain", "--undo").code == 0
    assert (waiter.wait(), waiter.out) == (0, "ran\n")


def test_an_undo_or_a_restart_ends_a_drain(lab):
    node, = lab.group(1, lease="2s")
    job = hold(node, "x")
    drain = node.start_client("drain")
    drain.wait_for("waiting for")
    node.client("drain", "--undo", check=True)
    assert drain.wait() == 1 and "undone" in drain.err and not node.status()["draining"]

    job.stop()
    node.client("drain", check=True)
    assert node.restart().wait_ready().client("lock", "-n", "x", "true").code == 0


def test_a_user_who_may_lock_may_not_drain(lab):
    if os.geteuid() != 0:
        pytest.skip("changing user needs root")
    node, = lab.group(1, "--socket-group", 61001, lease="2s")
    lab.dir.chmod(0o755)
    raa = ["setpriv", "--reuid=61001", "--regid=61001", "--clear-groups", shutil.copy(BUILD / "raa", lab.dir),
           "--node", node.socket]
    refused = lab.run(*raa, "drain")
    assert refused.code == 77 and "sudo" in refused.err
    assert lab.run(*raa, "lock", "-n", "x", "true").code == 0


@pytest.mark.parametrize("words, advice",
                         [(["alpha"], "--node"), (["--undo", "-w", "1s"], "leave out --wait")])
def test_wrong_usage(lab, words, advice):
    done = lab.group(1, start=False)[0].client("drain", *words)
    assert done.code == 64 and advice in done.err
