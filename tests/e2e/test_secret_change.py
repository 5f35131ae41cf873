"""A second secret, and the operator's procedure for changing the first."""
import re
import subprocess
from itertools import pairwise

from harness import BRIEF_WAIT, ROOT, wait_until
from harness.pages import Page
from jobs import CHECKED, OVERLAP, hold

JOB = CHECKED + "echo $RAA_TOKEN $(date +%s.%N) >>${RAA_LOCK%-*}.grants; sleep 0.02"
AGAIN_AND_AGAIN = 'until [ -e enough ]; do raa lock {} -c "$0"; echo $? >>codes; sleep 0.1; done'

# The test plays systemd, and closes stdin once it has.
STAND_INS = 'sudo() { "$@"; }; systemctl() { echo "systemctl $*"; cat; }\n'


def fingerprints(node):
    return [(member.get("secret_fingerprint"), member.get("also_secret_fingerprint"))
            for member in node.status()["members"]]


def fingerprint(lab, path):
    checked = lab.run("raa", "serve", "-l1234", "--secret-file", path, "--check", check=True)
    return re.search(r"the secret (\w+)", checked.out)[1]


def test_the_secret_changes_under_load(lab):
    def run(lines, node, **how):
        script = STAND_INS + lines.replace("/etc/raa", f"etc-{node.port}")
        return lab.start("sh", "-ec", script, env={"RAA_NODE": node.socket}, **how)

    def grants(lock):
        return [line.split() for line in (lab.dir / f"{lock}.grants").read_text().splitlines()]

    def monitor_sees_all(lock):
        for node in group:
            node.client("lock", lock, "true", check=True)
        entries = [it for it in monitor.json_lines() if it["event"] == "enter" and it["lock"] == lock]
        return len({it["node"] for it in entries}) == 3

    procedure = Page("docs/manual/operating.md").section("Change the secret")
    keygen, *rounds = (block.steps[0].command for block in procedure.blocks("console"))
    group = lab.group(3, lease="3s", state=True, start=False)
    first = group[0]
    lab.run("raa", "keygen", "old", check=True)
    for node in group:
        assert run("mkdir /etc/raa; cp -p old /etc/raa/secret", node).wait() == 0
        settings = (ROOT / "node/packaging/raa.conf").read_text() + f"secret-file = etc-{node.port}/secret"
        (lab.dir / f"etc-{node.port}/raa.conf").write_text(settings)
        node.options += ["--config", f"etc-{node.port}/raa.conf"]
    group.start().wait_ready()

    assert run(f"{keygen}; cp -p /etc/raa/secret.new new", first).wait() == 0
    for node in group[1:]:
        assert run("cp -p new /etc/raa/secret.new", node).wait() == 0
    old, new = fingerprint(lab, "old"), fingerprint(lab, "new")
    assert old != new and fingerprints(first) == [(old, None)] * 3

    monitor = lab.monitor("--secret-file", "new", "--also-secret-file", "old", "--json", first.address)
    wait_until(lambda: monitor_sees_all("before"), "the monitor to see every node")
    long_job = hold(first, "long")
    # A lock that was held through a restart waits for the old lease. A fresh one shows any other outage.
    loops = [lab.start("sh", "-c", AGAIN_AND_AGAIN.format(lock), JOB, env={"RAA_NODE": node.socket})
             for lock, node in [("fresh-$((n += 1))", first), *(("shared", node) for node in group)]]

    for lines, shown in zip(rounds, [(old, new), (new, old), (new, None)], strict=True):
        for node in group:
            step = run(lines, node, stdin=subprocess.PIPE)
            step.wait_for("^systemctl restart raa$")
            assert node.hand_over() == 0
            node.start().process.wait_for("listens")
            step.popen.stdin.close()
            assert step.wait(timeout=90) == 0
        wait_until(lambda: all(fingerprints(node) == [shown] * 3 for node in group), f"all to show {shown}")
        assert first.client("status").out.count(", also ".join(filter(None, shown)) + "\n") == 3

    (lab.dir / "enough").touch()
    assert [loop.wait() for loop in loops] == [0] * 4
    codes = (lab.dir / "codes").read_text().split()
    assert str(OVERLAP) not in codes
    tokens = [int(token) for token, _ in grants("shared")]
    assert tokens and tokens == sorted(set(tokens))
    for lock in ("fresh", "shared"):
        longest = max(float(later) - float(earlier) for (_, earlier), (_, later) in pairwise(grants(lock)))
        print(f"{lock}: {len(grants(lock))} jobs, at most {longest:.2f} s apart")
    print("exit codes:", {code: codes.count(code) for code in set(codes)})
    assert long_job.running and group[1].client("lock", "-w", BRIEF_WAIT, "long", "true").code == 1

    wait_until(lambda: monitor_sees_all("afterwards"), "the monitor to see every node")
    assert monitor.stop() == 0
    refused = [lab.monitor("--secret-file", "old", node.address) for node in group]
    assert [it.wait() for it in refused] == [77] * 3


def test_two_wrong_secrets_are_named_on_both_sides(lab):
    for name in "abcd":
        lab.run("raa", "keygen", name, check=True)
    member, stranger = lab.group(2, start=False)
    member.peers = []
    member.start("--secret-file", "a", "--also-secret-file", "b").process.wait_for("listens")
    wrong = ["--secret-file", "c", "--also-secret-file", "d"]
    stranger.start(*wrong)
    member.process.wait_for("refused a connection.*secrets differ")
    stranger.process.wait_for(f"cannot talk to {member.address}: .*secrets differ")
    assert lab.monitor(*wrong, member.address).wait() == 77
    assert len(member.status()["members"]) == 1


def test_a_second_secret_needs_a_first(lab):
    lab.run("raa", "keygen", "secret", check=True)
    for line in (["raa", "-l", lab.port()], ["raa", "-l", lab.port(), "--insecure"],
                 ["raa-monitor", lab.port()]):
        done = lab.run(*line, "--also-secret-file", "secret")
        assert done.code == 64 and "--also-secret-file" in done.err
