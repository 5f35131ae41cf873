"""Many watchers, slow ones and a busy lock cost nobody a lock, and the node little memory."""
import contextlib
import fcntl
import itertools
import json
import subprocess
import threading

import pytest

from harness import Conversation, Keys, wait_until
from harness.wire import Connection
from jobs import SANITIZED, claims, hold

MIB = 2**20


def take_turns(node, lock, turns, label="x" * 128):
    """As fast as the node allows. Returns the tokens."""
    tokens = []
    with contextlib.closing(Connection(node)) as client:
        for id in range(1, turns + 1):
            grant = client.call(type="acquire", id=id, lock=lock, mode="exclusive", label=label)
            tokens.append(grant["token"])
            client.send(type="release", id=id)
    return tokens


def two_take_turns(node, lock, turns):
    other = threading.Thread(target=take_turns, args=(node, lock, turns))
    other.start()
    take_turns(node, lock, turns)
    other.join()


def last_holder(node, lock):
    """Takes the lock for good, and returns its token."""
    hold(node, lock, "--label", "last")
    [holder] = claims(node, lock, "holders")
    return holder["token"]


def statuses_until(receive, token):
    statuses = []
    while not statuses or [it["token"] for it in statuses[-1]["claims"]] != [token]:
        statuses.append(receive())
        assert statuses[-1]["type"] == "status"
    return statuses


@pytest.mark.parametrize("holders_node", [0, 1], ids=["this node", "another node"])
@pytest.mark.parametrize("connections", [1, 500])
@pytest.mark.xdist_group("floods")
def test_a_thousand_unread_watches_of_a_busy_lock(lab, holders_node, connections):
    group = lab.group(3, lease="8s" if SANITIZED else "3s")
    job = hold(group[0], "unrelated")
    watchers = [Connection(group[0]) for _ in range(connections)]
    for watcher, id in itertools.product(watchers, range(1_000 // connections)):
        assert watcher.call(type="inspect", id=id + 1, lock="busy", watch=True)["watching"]
    before = group[0].process.peak_resident_bytes()
    two_take_turns(group[holders_node], "busy", 1_500)
    token = last_holder(group[holders_node], "busy")

    assert job.running
    assert SANITIZED or group[0].process.peak_resident_bytes() - before < 32 * MIB
    assert any(status.get("skipped") for status in statuses_until(watchers[0].receive, token))
    assert "unread" not in group[0].process.err


def test_every_gap_in_a_watch_is_marked(lab):
    group = lab.group(3, lease="5s")
    watcher = Connection(group[0])
    watcher.call(type="inspect", id=1, lock="busy", watch=True)
    tokens = [*take_turns(group[1], "busy", 2_000), last_holder(group[1], "busy")]
    statuses = statuses_until(watcher.receive, tokens[-1])

    expected, excused = 0, False
    for status in statuses:
        excused = excused or status.get("skipped")
        for claim in status["claims"]:
            place = tokens.index(claim["token"])
            assert place == expected or (excused and place >= expected - 1)
            expected, excused = place + 1, False
    assert len(statuses) < len(tokens)


def test_a_remote_watcher_that_does_not_read_is_kept_and_catches_up(lab):
    keys = Keys(lab)
    key = keys.make("slow")
    node, = lab.group(1, *keys.options, lease="10s")
    lock = "b" * 200
    with key.dial(node.port, rcvhwm=1, rcvbuf=4096) as socket:
        watcher, ids = Conversation(socket), itertools.count(1)
        for _ in range(128):
            watcher.send(type="inspect", id=next(ids), lock=lock, watch=True)
        for _ in range(30):
            take_turns(node, lock, 100)
            watcher.send(type="renew", id=next(ids))
        token = last_holder(node, lock)

        def receive():
            if (id := next(ids)) % 100 == 0:
                watcher.send(type="renew", id=id)
            return watcher.receive("status", "failed")

        assert "unread" not in node.process.err
        assert any(status.get("skipped") for status in statuses_until(receive, token))


@pytest.mark.parametrize("options", [[], ["--json"]], ids=["text", "json"])
def test_a_watch_whose_output_is_not_read_goes_on_with_the_latest_holder(lab, options):
    node, = lab.group(1, lease="5s")
    watcher = node.start_client("status", "busy", "--watch", *options, stdout=subprocess.PIPE)
    with watcher.popen.stdout as output:
        output.readline()
        fcntl.fcntl(output, fcntl.F_SETPIPE_SZ, 4096)
        witness = node.start_client("status", "busy", "--watch")
        take_turns(node, "busy", 1_000)
        last_holder(node, "busy")
        wait_until(lambda: "last" in witness.out, "the last holder to be shown")
        lines = [output.readline()]
        while b"last" not in lines[-1]:
            assert lines[-1] and len(lines) < 50
            lines.append(output.readline())
    if options:
        assert any(json.loads(line)["skipped"] for line in lines)
    else:
        assert any(b"skipped some changes" in line for line in lines)
