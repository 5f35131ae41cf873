"""raa break."""
import grp
import os
import pwd
import shutil

import pytest

from harness import RAA, wait_until
from jobs import STUBBORN, claims, hold, queue


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, lease="3s")


def test_a_broken_job_is_dead_before_the_next_begins_and_is_told_why(group):
    holder = hold(group[0], "x", line=STUBBORN)
    waiter = queue(group[1], "x")
    token = claims(group[2], "x", "holders")[0]["token"]
    assert group[2].client("break", "x", "--token", token + 1).code == 1
    assert holder.running
    done = group[2].client("break", "x", "--token", token, "--reason", "stuck\x1b[2J")
    assert done.code == 0 and f"token {token}" in done.out
    assert (holder.wait(), waiter.wait()) == (75, 0)
    assert "broken by" in holder.err and "stuck" in holder.err and "\x1b" not in holder.err
    assert group[2].client("break", "nothing").code == 1


def test_a_grace_lets_the_job_finish_and_no_more(group):
    # It needs more than a lease after its TERM.
    slow = 'trap "sleep 4; echo finished; exit" TERM; echo inside; while :; do sleep 0.05; done'
    finishing, stubborn = hold(group[0], "slow", line=slow), hold(group[0], "x", line=STUBBORN)
    waiter = queue(group[1], "x")
    breaks = [group[2].start_client("break", name, "--grace", grace)
              for name, grace in (("slow", "1h"), ("x", "1s"))]
    wait_until(lambda: "told to stop by raa break" in group[1].client("status", "slow").out)
    assert [process.wait() for process in (stubborn, waiter, finishing, *breaks)] == [75, 0, 75, 0, 0]
    assert "finished" in finishing.out and "broken by" in finishing.err
    assert group[2].client("break", "x", "--grace", "1s", "--force").code == 64


def test_it_ends_a_mistyped_at_least(group):
    assert group[0].client("lock", "--at-least", "10d", "kept", "true").code == 0
    waiter = queue(group[1], "kept")
    assert (group[1].client("break", "kept").code, waiter.wait()) == (0, 0)


def test_a_frozen_nodes_holder_is_not_overtaken(lab):
    a, b, _ = lab.group(3, lease="3s")
    holder = hold(a, "x", line=STUBBORN)
    waiter = queue(b, "x")
    a.freeze()
    refused = b.client("break", "x")
    assert refused.code == 69 and a.address in refused.err
    assert (holder.wait(), waiter.wait()) == (75, 0)


def test_a_user_breaks_only_their_own_holds(lab):
    if os.geteuid() != 0:
        pytest.skip("acting as another user needs root")
    nobody = pwd.getpwnam("nobody")
    lab.dir.chmod(0o755)
    shutil.copy(RAA, lab.dir)
    node, = lab.group(1, "--socket-group", grp.getgrgid(nobody.pw_gid).gr_name, lease="3s")
    how = {"user": nobody.pw_uid, "group": nobody.pw_gid, "build": lab.dir}
    ours = hold(node, "ours")
    theirs = hold(node, "theirs", line="echo inside; exec sleep 600", **how)
    assert node.client("break", "ours", **how).code == 77
    assert (node.client("break", "theirs", **how).code, theirs.wait()) == (0, 75)
    assert ours.running
