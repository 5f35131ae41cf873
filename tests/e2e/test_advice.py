"""What people really type is understood, or gets advice that is right."""
import json
import shlex

import pytest

from harness import MONITOR, RAA, ROOT
from harness.mounts import Mounts


@pytest.fixture(scope="module")
def node(shared_lab):
    return shared_lab.group(1, lease="2s")[0]


@pytest.mark.parametrize("typed", ["1m30s", "1h 30m", "2 minutes"])
def test_a_wait_may_have_several_parts_or_whole_words(node, typed):
    done = node.client("lock", "-w", typed, "x", "true")
    assert (done.code, done.output) == (0, "")


@pytest.mark.parametrize("line, advice", [
    ("raa -1 PORT", "did you mean -l"), ("raa serve -I PORT", "did you mean -l"),
    ("raa -L PORT", "did you mean -l"), ("raa -listen PORT", "did you mean --listen"),
    ("raa \u2013l PORT", "did you mean -l"), ("raa -l PORT --leese 1s", "did you mean --lease"),
    ("raa serve -l PORT --node 3", "'--node' is not an option"), ("raa lock2 x true", "not a command"),
    ("raa localhost:PORT", "run: raa -l localhost:PORT"),
    ("raa -l PORT --insecure=maybe", "true or false"),
    ("raa lock --node PORT -wait 5 x true", "did you mean --wait"),
    ("raa status --node PORT --jsno", "'--jsno' is not an option of raa status (did you mean --json?)"),
    ("env RAA_NODE=99999 raa status", "RAA_NODE: '99999' is not an address"),
    ("raa-monitor --recrod file PORT", "did you mean --record")])
def test_a_slip_is_named(shared_lab, line, advice):
    port = str(shared_lab.port())
    done = shared_lab.run(*shlex.split(line.replace("PORT", port)))
    assert (done.code, done.err.count("\n")) == (64, 1) and advice.replace("PORT", port) in done.err


def test_a_flag_may_be_given_a_truth_value(lab):
    node, = lab.group(1, "--quiet", "--quiet=false", "--insecure=yes", start=False)
    node.start().process.wait_for("listens")


def test_a_host_with_no_node_is_not_told_to_start_a_group_of_its_own(lab):
    for named in (lab.port(), lab.dir / "none.sock"):
        done = lab.run(RAA, "lock", "--node", named, "x", "true")
        assert done.code == 69 and "-n 1" not in done.err and "its group's" in done.err


def test_the_advice_to_a_surplus_node_works(lab):
    first, surplus = group = lab.group(2, "-n", 1, lease="500ms", state=True, start=False)
    first.peers = []
    first.start().wait_ready()
    surplus.peers = [first.address]
    assert surplus.start().process.wait() == 64 and "--new-group" in surplus.process.err

    assert first.stop() == 0
    for node in group:
        node.start("-n", 2, "--new-group")
    group.wait_ready()
    third = lab.run(RAA, "serve", "-l", lab.port(), "--socket", "third.sock", "-n", 2, "--lease", "500ms",
                    first.address)
    assert third.code == 78 and "-n 3 --new-group" in third.err


def test_a_line_before_any_event_claims_no_time(lab):
    sample = (ROOT / "tests/samples/recording-1.jsonl").read_text()
    records = [json.loads(line) for line in sample.splitlines()]
    records.remove(next(record for record in records if "event" in record))
    text = "".join(json.dumps(record | {"order": order}) + "\n" for order, record in enumerate(records, 1))
    done = lab.run(MONITOR, "--plain", "--replay", "-", input=text)
    assert "\n--:--:--.---  a  MISSED" in done.out


def test_a_name_that_does_not_resolve_yet_is_worth_a_restart(lab):
    (lab.dir / "nsswitch.conf").write_text("hosts: files\n")
    host = Mounts(lab, "mount --bind nsswitch.conf /etc/nsswitch.conf", lab.network(1)[0])
    done = lab.run(RAA, "serve", "-l", "0.0.0.0:1234", "--insecure", "late.invalid:1234", host=host)
    assert done.code == 69 and "does not resolve" in done.err
