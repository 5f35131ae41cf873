"""raa history, and the files that it comes from."""
import shutil
import struct
import zlib

import msgpack

from harness import ROOT, wait_until
from harness.prometheus import scrape
from harness.wire import Connection
from jobs import claims, hold

HOSTILE = "a\n\x1b[2J\u009b"
SAMPLE = ROOT / "tests/samples/history-1"


def history(node, *words):
    """Once every member has answered."""
    def whole():
        done = node.client("history", "--json", *words, check=True)
        return None if "did not answer" in done.err else done

    return wait_until(whole, "every member to answer").json_lines()


def endings(node, *words):
    return [(past["lock"], past["reason"]) for past in history(node, *words)]


def take_turns(node, names):
    """Returns the tokens."""
    client = Connection(node)
    tokens = []
    for number, name in enumerate(names, 1):
        tokens.append(client.acquire(name, 2 * number)["token"])
        client.send(type="release", id=2 * number)
        assert client.call(type="renew", id=2 * number + 1)["type"] == "renewed"
    client.close()
    return tokens


def alone(lab, *options, state=True):
    return lab.group(1, *options, state=state, start=False)[0]


def started(node):
    """It can tell its history long before it is ready."""
    node.start().process.wait_for("listens")
    return node


def test_the_members_records_are_merged_across_reclaims_and_crashes(lab):
    a, b, c = group = lab.group(3, lease="3s", state=True)
    tokens = [int(node.client("lock", "x", "-c", "echo $RAA_TOKEN", check=True).out) for node in (c, a, b, a)]
    b.client("lock", "-s", HOSTILE, "true", HOSTILE, check=True)
    hold(c, "open")

    holds = history(b, "x")
    assert [(past["token"], past["node"], past["reason"]) for past in holds] == [
        (token, node.address, "released") for token, node in zip(tokens, (c, a, b, a))]
    assert all("echo $RAA_TOKEN" in past["command"] and past["user"] and past["held_us"] > 0 and
               past["waited_us"] >= 0 for past in holds)
    assert endings(a)[4:] == [(HOSTILE, "released"), ("open", "held")]
    assert endings(a, "--since", "0") == [("open", "held")]
    assert len(history(a, "--since", "1h")) == 6
    text = b.client("history", HOSTILE, check=True).out
    assert text[:-1].isprintable() and ", shared, " in text and text.endswith("; released\n")

    a.client("status", "--wait", "20s", "--safe-to-restart", check=True)
    job = hold(a, "kept", line="echo inside; until [ -e done ]; do sleep 0.05; done")
    before, = history(b, "kept")
    assert a.hand_over() == 0
    started(a)
    wait_until(lambda: claims(a, "kept", "holders"), "the hold to be reclaimed")
    (lab.dir / "done").touch()
    assert job.wait() == 0
    after, = history(b, "kept")
    assert (after["reason"], after["reclaimed"]) == ("released", True)
    assert (after["token"], after["waited_us"]) == (before["token"], before["waited_us"])

    for node in group:
        node.kill()
    started(a)
    started(b)
    done = wait_until(lambda: (it := a.client("history", "x")).out.count("\n") == 3 and it, "b to answer")
    assert done.code == 0 and done.err.startswith(f"raa: {c.address} did not answer")
    started(c)
    assert history(a, "x") == holds
    cut_off, = history(a, "open")
    assert cut_off["reason"] == "node_gone" and "held_us" not in cut_off


def test_a_break_and_a_wait_for_a_semaphore_are_told(lab):
    port = lab.port()
    node = alone(lab, "--metrics", port, state=False).start().wait_ready()
    first = hold(node, "pool", "--limit", "1", "--label", HOSTILE)
    second = node.start_client("lock", "--limit", "1", "pool", "true")
    waiter, = wait_until(lambda: [it for it in claims(node, "pool", "waiters") if it["age_us"] > 300_000])
    values = wait_until(lambda: scrape(port))  # its turnstile and slots are no holds
    assert [values[f"raa_{name}"] for name in ("holders", "waiters", "entries_total")] == [1, 1, 1]
    assert values['raa_lock_oldest_wait_seconds{lock="pool"}'] > 0
    node.client("break", "pool", "--reason", HOSTILE, check=True)
    assert (first.wait(), second.wait()) == (75, 0)
    broken, next_one = history(node)
    assert (broken["reason"], broken["broken"]["reason"], broken["label"]) == ("broken", HOSTILE, HOSTILE)
    assert (next_one["slot"], next_one["limit"]) == (1, 1) and next_one["waited_us"] >= waiter["age_us"]
    assert all(line.isprintable() for line in node.client("history").out.split("\n")[:-1])


def test_it_is_bounded_and_keeps_the_latest_and_what_is_still_held(lab):
    on_disk, in_memory = (alone(lab, "--history-size=256K", state=state).start() for state in (True, False))
    for node in (on_disk, in_memory):
        hold(node.wait_ready(), "leader", line="echo inside; exec sleep 600")
        tokens = take_turns(node, ["x" * 255] * 700)
        wait_until(lambda: history(node, "leader"), "the oldest hold to be recorded anew")
        leader, *rest = history(node)
        assert (leader["lock"], leader["reason"]) == ("leader", "held")
        assert 100 < len(rest) < 700 and [past["token"] for past in rest] == tokens[-len(rest):]
        assert {past["reason"] for past in rest[1:]} == {"released"}
    assert sum(path.stat().st_size for path in on_disk.state_dir.glob("history*")) <= 256 * 1024
    in_memory.kill()
    assert history(started(in_memory)) == []


def test_the_sample_opens_and_a_damaged_or_newer_file_costs_little(lab):
    port = lab.port()
    node = alone(lab, "--metrics", port)
    shutil.copytree(SAMPLE, node.state_dir)
    whole = [("backup", "released"), ("schema", "broken"), ("pool", "released"), ("report", "node_gone")]
    assert endings(started(node)) == whole
    assert history(node, "schema")[0]["broken"] == {"user": "ann", "host": "beta", "reason": "stuck\n"}
    assert node.client("history", "schema").out.endswith("; broken by ann@beta: stuck\\n\n")

    node.kill()
    file = node.state_dir / "history"
    file.write_bytes(file.read_bytes().replace(b"schema", b"scheme")[:-20])
    started(node).wait_ready().client("lock", "later", "true", check=True)
    assert endings(node) == [whole[0], whole[2], ("later", "released")]

    header = msgpack.packb({"format": "raa-history", "version": 2})
    newer = b"\xc1" + struct.pack(">II", len(header), zlib.crc32(header)) + header
    file.write_bytes(newer)
    node.client("lock", "x", "true", check=True)
    node.process.wait_for("format version 2")
    assert "format version 2" in node.client("history", check=True).err and file.read_bytes() == newer
    wait_until(lambda: scrape(port).get("raa_history_fault") == 1, "the metric to show it")
    file.unlink()
    wait_until(lambda: endings(node, "x") == [("x", "released")], "the record to be written after all")
