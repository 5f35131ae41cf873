"""raa member and --join."""
import json
import shutil
from itertools import pairwise

import pytest

from harness import ROOT, wait_until
from jobs import CHECKED, OVERLAP, hold, queue

JOB = CHECKED + "echo $RAA_TOKEN $(date +%s.%N) >>grants; sleep 0.02"
AGAIN_AND_AGAIN = 'until [ -e enough-$1 ]; do raa lock x -c "$0"; echo $? >>codes-$1; sleep 0.05; done'


def members(node):
    return sorted(it["address"] for it in json.loads(node.client("member", "list", "--json").out)["members"])


def addresses(*nodes):
    return sorted(node.address for node in nodes)


def test_the_members_change_under_load(lab):
    def load(node):
        return lab.start("sh", "-c", AGAIN_AND_AGAIN, JOB, node.port, env={"RAA_NODE": node.socket})

    def codes(node):
        path = lab.dir / f"codes-{node.port}"
        return path.read_text().split() if path.exists() else []

    def runs_a_job(node):
        before = codes(node).count("0")
        wait_until(lambda: codes(node).count("0") > before, f"a job on {node.address}")

    a, b, c = lab.group(3, lease="3s", state=True)
    long_job = hold(a, "long")
    waiter = queue(a, "long")
    loops = {node: load(node) for node in (a, b, c)}
    d, e, f = (lab.applicant(a) for _ in range(3))
    for new, at in (d, b), (e, d):
        new.start()
        at.client("member", "add", new.address, check=True)
        loops[new] = load(new)
        runs_a_job(new)
    assert members(c) == addresses(a, b, c, d, e)
    for old, at in (c, c), (d, a):
        at.client("member", "remove", old.address, check=True)
        assert old.process.wait() == 0
        (lab.dir / f"enough-{old.port}").touch()
        runs_a_job(e)

    # A lock that it held would wait for its lease, which is no cost of the change.
    (lab.dir / f"enough-{b.port}").touch()
    loops[b].wait()
    b.kill()
    f.start()
    e.client("member", "replace", b.address, f.address, check=True)
    loops[f] = load(f)
    runs_a_job(f)
    assert members(f) == addresses(a, e, f)

    for node, loop in loops.items():
        (lab.dir / f"enough-{node.port}").touch()
        assert loop.wait() == 0 and str(OVERLAP) not in codes(node)
    assert {code for node in (a, e, f) for code in codes(node)} == {"0"}
    grants = [line.split() for line in (lab.dir / "grants").read_text().splitlines()]
    tokens = [int(token) for token, _ in grants]
    assert tokens == sorted(set(tokens))
    longest = max(float(later) - float(earlier) for (_, earlier), (_, later) in pairwise(grants))
    print(f"{len(grants)} jobs, at most {longest:.2f} s apart")
    assert long_job.running and waiter.running
    long_job.stop()
    assert waiter.wait() == 0

    assert c.start("--check").process.wait() == 78
    for removed in b, c:
        assert removed.start().process.wait() == 78 and "was removed" in removed.process.err
    for node in a, e, f:
        node.kill()
    for node in a, e, f:
        node.start()
    for node in a, e, f:
        assert int(node.wait_ready().client("lock", "x", "printenv", "RAA_TOKEN").out) > tokens[-1]
    assert "command line is out of date" in a.process.out and members(a) == addresses(a, e, f)


def test_a_group_of_one_is_moved_to_another_host_with_its_eventcounts(lab):
    old, = lab.group(1, "--group", "blue", lease="2s", state=True)
    assert old.client("eventcount", "advance", "jobs").out == "1\n"
    watch = old.start_client("status", "leader", "--watch")
    wait_until(lambda: watch.out, "the watch to begin")
    new = lab.applicant(old)
    change = old.start_client("member", "replace", old.port, f"127.0.0.1:{new.port}")
    change.wait_for("to be started with --join")
    new.start()
    assert (change.wait(), old.process.wait(), watch.wait()) == (0, 0, 69)
    assert "the group has 1 member\n" in change.out
    status = new.wait_ready().status()
    assert (status["group"], status["lease_us"], status["nodes"]) == ("blue", 2_000_000, 1)
    assert new.client("eventcount", "advance", "jobs").out == "2\n"
    assert "only member" in new.client("member", "remove", new.port).err


def test_mistakes_are_named_and_change_nothing(lab):
    node, = lab.group(1, lease="2s")
    stranger = lab.applicant(node, state=False).start("--lease", "5s")
    assert stranger.process.wait() == 78 and "--lease 2s" in stranger.process.err
    stranger.start().process.wait_for("waiting to be added")
    wait_until(lambda: node.status()["applicants"] == [stranger.address], "the application")
    assert f"raa member add {stranger.address}" in node.client("member", "list").out
    assert stranger.client("lock", "-n", "x", "true").code == 69

    typo = node.client("member", "add", "-w", "1s", lab.port())
    assert typo.code == 1 and stranger.address in typo.err
    for words in ([], ["add"], ["add", "1", "2"], ["replace", "1", "1"], ["evict", "1"], ["list", "1"],
                  ["add", "alpha"], ["add", "--json", "1"], ["remove", stranger.address]):
        done = node.client("member", *words)
        assert (done.code, done.err.count("\n")) == (64, 1), words
    for options in (["--join", lab.port(), "--new-group"], ["--join", ""]):
        assert lab.run("raa", "serve", "-l", lab.port(), *options).code == 64
    assert node.status()["epoch"] == 0


def test_a_silent_member_s_eventcounts_are_given_up_only_with_force(lab):
    group = lab.group(3, state=True)
    group[0].client("eventcount", "advance", "jobs", check=True)
    owner, = [node for node in group if node.status()["eventcounts"]]
    other = next(node for node in group if node is not owner)
    owner.kill()
    refused = other.client("member", "remove", owner.address)
    assert refused.code == 69 and "'jobs'" in refused.err and "--force" in refused.err
    assert owner.start().wait_ready().client("eventcount", "read", "jobs").out == "1\n"

    owner.kill()
    assert other.client("member", "remove", "--force", owner.address).code == 0
    assert other.client("eventcount", "read", "jobs").code == 65
    assert other.client("member", "add", "--force", owner.address).code == 64


@pytest.fixture
def sample(lab):
    """Written by localhost:1235, after it had replaced localhost:1234 in a group of one."""
    return shutil.copytree(ROOT / "tests/samples/state-dir-2", lab.dir / "sample")


def test_the_samples_of_version_2_are_taken_up(lab, sample):
    assert "1 member" in lab.run("raa", "checkpoint", "verify", sample, check=True).out
    node, = lab.group(1, state=True, hosts=lab.network(1), start=False)
    node.listen, node.peers, node.options, node.state_dir = 1235, [], ["--join", 1234], sample
    assert node.start().wait_ready().client("eventcount", "read", "jobs").out == "2\n"
    assert members(node) == ["localhost:1235"]
