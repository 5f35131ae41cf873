"""`raa checkpoint take` and `verify`."""
import json
import shutil
import zlib

import msgpack
import pytest

from harness import RAA, ROOT, wait_until
from jobs import hold, queue

SAMPLE = ROOT / "tests/samples/checkpoint-1"


def take(node, *options):
    return int(node.client("checkpoint", "take", *options, check=True).out)


def verify(lab, directories, *options):
    return lab.run(RAA, "checkpoint", "verify", *directories, *options)


def global_state(group, *options):
    done = verify(group[0].lab, [node.state_dir for node in group], "--json", *options)
    assert done.code == 0, done.output
    return json.loads(done.out)


def read_state(path):
    return msgpack.unpackb(msgpack.unpackb(path.read_bytes())["body"])


def write_state(path, state, version=1):
    body = msgpack.packb(state)
    path.write_bytes(msgpack.packb({"format": "raa-checkpoint", "version": version,
                                    "crc32": zlib.crc32(body), "body": body}))


@pytest.fixture
def files(lab):
    """A copy of the sample, one file for each member."""
    return sorted(shutil.copytree(SAMPLE, lab.dir / "sample").glob("*/checkpoint-*"))


def verify_files(lab, files, *options):
    return verify(lab, [path.parent for path in files], *options)


def test_a_checkpoint_shows_who_held_and_who_waited(lab):
    group = lab.group(3, lease="2s", state=True)
    assert verify(lab, [node.state_dir for node in group]).code == 64
    idle = take(group[0], "--at", 5000)
    holder, waiter = hold(group[0], "x"), queue(group[1], "x")
    group[2].client("eventcount", "advance", "done", check=True)
    busy = take(group[2])
    assert idle == 5000 < busy

    latest = global_state(group)
    assert (latest["at"], latest["members"]) == (busy, group.addresses)
    lock, = latest["locks"]
    assert [(claim["node"], claim["pid"]) for claim in lock["holders"] + lock["waiters"]] == \
        [(group[0].address, holder.pid), (group[1].address, waiter.pid)]
    assert latest["eventcounts"] == [{"name": "done", "value": 1}]
    assert global_state(group, "--at", idle)["locks"] == []

    passed = group[1].client("checkpoint", "take", "--at", idle + 1)
    assert passed.code == 64 and "has passed" in passed.err
    group[2].kill()
    assert group[0].client("checkpoint", "take").code == 69
    wait_until(lambda: not group[0].status()["members"][2]["up"], "it to be missed")
    down = group[0].client("checkpoint", "take")
    assert down.code == 69 and group[2].address in down.err


def test_a_hundred_checkpoints_under_contention_all_verify(lab):
    group = lab.group(3, "--hold", "1ms", "--rest", 0, "-q", loop=True, lease="4s", state=True)
    entries = group[0].status()["entries"]
    states = []
    for round in range(100):
        at = take(group[round % 3])
        states.append(global_state(group, "--at", at))
        # The cut is judged here too, by code that `verify` does not share.
        cut = [read_state(node.state_dir / f"checkpoint-{at}") for node in group]
        assert all(state["lamport"] < at for state in cut)
        assert sum("token" in claim for state in cut for claim in state["claims"]) <= 1
        assert sum(link["sent"] - link["received"] for state in cut for link in state["links"]) == \
            states[-1]["in_flight"]
    assert all(earlier["at"] < later["at"] for earlier, later in zip(states, states[1:]))
    assert any(lock["waiters"] for state in states for lock in state["locks"])
    assert any(lock["holders"] for state in states for lock in state["locks"])
    assert group[0].status()["entries"] > entries


def test_the_sample_of_version_1_verifies(lab, files):
    done = verify_files(lab, files)
    assert done.code == 0
    for words in ("3 members: consistent", "lock 'orders'", "held for", "awaited for", "'ready' is at 2"):
        assert words in done.out


def received_unsent(states):
    states[0]["links"][0]["received"] += 1000


def two_holders(states):
    states[1]["claims"][0]["token"] = 1


def taken_late(states):
    states[2]["lamport"] = states[2]["at"]


def another_time(states):
    states[1]["at"] += 1


def another_group(states):
    states[1]["agreement"]["settings"]["group"] = "other"


@pytest.mark.parametrize("spoil, complaint", [
    (received_unsent, "had sent only"), (two_holders, "both hold 'orders'"), (taken_late, "too late"),
    (another_time, "is of logical time"), (another_group, "another group")])
def test_an_inconsistent_cut_does_not_verify(lab, files, spoil, complaint):
    states = [read_state(path) for path in files]
    spoil(states)
    for path, state in zip(files, states):
        write_state(path, state)
    done = verify_files(lab, files)
    assert done.code == 1 and "NOT CONSISTENT" in done.out and complaint in done.out
    assert json.loads(verify_files(lab, files, "--json").out)["consistent"] is False


def test_a_missing_member_does_not_verify(lab, files):
    files[2].unlink()
    for given in (files, files[:2], [*files[:2], files[0]]):
        done = verify_files(lab, given)
        assert done.code == 1 and "localhost:26849 is missing" in done.out


@pytest.mark.parametrize("damage", [
    lambda data: b"", lambda data: data[:len(data) // 2], lambda data: data + b"\0", lambda data: b"text\r\n",
    lambda data: data[:-1] + bytes([data[-1] ^ 1])], ids=["empty", "cut", "longer", "text", "one_bit"])
def test_a_damaged_file_is_65(lab, files, damage):
    files[1].write_bytes(damage(files[1].read_bytes()))
    done = verify_files(lab, files)
    assert (done.code, done.out, done.err.count("\n")) == (65, "", 1)
    assert str(files[1]) in done.err


def test_a_newer_format_is_65(lab, files):
    write_state(files[0], read_state(files[0]), version=3)
    done = verify_files(lab, files)
    assert done.code == 65 and "version 3" in done.err


@pytest.mark.parametrize("words, complaint", [
    ([], "take"), (["verify"], "directories"), (["take", "now"], "take"), (["take", "--at", "-1"], "-1"),
    (["verify", "nowhere"], "nowhere"), (["verify", SAMPLE / "a", "--at", 1], "the latest is at")])
def test_wrong_usage_is_one_line_and_64(lab, words, complaint):
    done = lab.run(RAA, "checkpoint", "--node", lab.port(), *words)
    assert (done.code, done.out, done.err.count("\n")) == (64, "", 1)
    assert complaint in done.err
