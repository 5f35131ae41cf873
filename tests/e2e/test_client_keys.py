"""What a client's key may do, and what it may not."""
import json
import os
import random
import shutil
from types import SimpleNamespace

import msgpack
import pytest
import zmq

from harness import RAA, ROOT, Conversation, Keys, wait_until
from harness.ports import EVENTS
from harness.wire import framed
from jobs import STUBBORN, claims, hold, queue


@pytest.fixture(scope="module")
def fleet(shared_lab):
    keys = Keys(shared_lab)
    made = {role: keys.make(role, "--role", role) for role in ("watch", "admin")}
    made |= {"lock": keys.make("lock"), "root": keys.make("root"),
             "stranger": keys.make("stranger", listed=False)}
    group = shared_lab.group(3, *keys.options, state=True, lease="4s")
    return SimpleNamespace(lab=shared_lab, group=group, keys=made)


def alone(lab, *names, lease="2s"):
    keys = Keys(lab)
    made = [keys.make(name) for name in names]
    node, = lab.group(1, *keys.options, lease=lease)
    return node, keys, *made


def test_a_key_may_come_through_a_pipe(fleet):
    line = 'cat "$1" | raa lock --node "$2" --key-file /dev/stdin piped true'
    done = fleet.lab.run("sh", "-c", line, "sh", fleet.keys["lock"].path, fleet.group[0].address)
    assert (done.code, done.output) == (0, "")


COMMANDS = {
    "status": ["status"], "history": ["history"], "member list": ["member", "list"],
    "lock": ["lock", "by-role", "true"], "semaphore": ["lock", "--limit", "2", "by-role", "true"],
    "once": ["once", "--key", "k", "by-role", "true"],
    "advance": ["eventcount", "advance", "by-role"], "read": ["eventcount", "read", "by-role"],
    "drain": ["drain"], "member add": ["member", "add", "localhost:9"], "checkpoint": ["checkpoint", "take"],
}
SEEING = {"status", "history", "member list"}
LOCKING = SEEING | {"lock", "semaphore", "once", "advance", "read"}


@pytest.mark.parametrize("role, allowed", [("stranger", set()), ("watch", SEEING), ("lock", LOCKING),
                                           ("admin", LOCKING)])
def test_a_call_beyond_the_role_is_exit_77(fleet, role, allowed):
    remote = fleet.keys[role].at(fleet.group[0])
    codes = {name: remote.client(*words).code for name, words in COMMANDS.items()}
    assert codes == {name: 0 if name in allowed else 77 for name in COMMANDS}


def test_only_an_admin_breaks_the_holds_of_others(fleet):
    by = {name: key.at(fleet.group[1]) for name, key in fleet.keys.items()}
    local = hold(fleet.group[0], "local")
    remote = hold(fleet.keys["lock"].at(fleet.group[0]), "remote")
    # The local holder is root where the tests run as root, and a key of that name is not that user.
    assert [by[name].client("break", "local").code for name in ("watch", "lock", "root")] == [77] * 3
    assert [by[name].client("break", "remote").code for name in ("watch", "root")] == [77] * 2
    assert local.running and remote.running
    assert (by["admin"].client("break", "local").code, by["lock"].client("break", "remote").code) == (0, 0)
    assert (local.wait(), remote.wait()) == (75, 75)
    assert "broken by admin@127.0.0.1" in local.err


def test_status_and_history_show_the_name_that_the_nodes_list(fleet):
    renamed = fleet.lab.dir / "renamed.key"
    renamed.touch(0o600)
    renamed.write_text(fleet.keys["lock"].path.read_text().replace("name lock", "name admin"))
    job = fleet.lab.run(RAA, "lock", "--node", fleet.group[0].address, "--key-file", renamed, "named",
                        RAA, "status", "named", "--json", env={"RAA_NODE": fleet.group[1].socket})
    holder, = json.loads(job.out)["locks"][0]["holders"]
    assert (holder["user"], holder["host"]) == ("lock", "127.0.0.1")
    assert (holder["pid"], holder["remote"]) == (job.pid, True)
    past, = wait_until(lambda: fleet.group[2].client("history", "named", "--json").json_lines())
    assert (past["user"], past["remote"]) == ("lock", True)


def test_a_monitor_needs_only_a_key(fleet):
    address = fleet.group[0].address
    assert fleet.lab.monitor("--key-file", fleet.keys["stranger"].path, address).wait() == 77
    monitor = fleet.lab.monitor("--key-file", fleet.keys["watch"].path, "--json", "--lock", "seen", address)
    wait_until(lambda: fleet.group[2].client("lock", "seen", "true").code == 0 and '"enter"' in monitor.out)
    assert monitor.stop() in (0, 2)


def test_a_key_cannot_speak_as_a_member_whatever_it_calls_itself(lab):
    """The message is a real member's, caught on its way to a peer."""
    node, keys, key = alone(lab, "web")
    with zmq.Context() as context, context.socket(zmq.ROUTER) as peer:
        peer.linger, peer.rcvtimeo = 0, 30_000
        port = lab.port()
        peer.bind(f"tcp://127.0.0.1:{port}")
        lab.start(RAA, "serve", "-l", lab.port(), "--socket", lab.dir / "other.sock", "--insecure",
                  f"localhost:{port}")
        _, introduction = peer.recv_multipart()
    with key.dial(node.port, routing_id=b"member") as socket:
        socket.send(introduction)
        node.process.wait_for("ignored a member's message from 127.0.0.1, which has only a client's key")


def test_a_key_cannot_pose_as_a_node(lab):
    keys = Keys(lab)
    victim, impostor = keys.make("victim"), keys.make("impostor")
    port = lab.port()
    with zmq.Context() as context, context.socket(zmq.ROUTER) as fake:
        fake.linger, fake.curve_secretkey, fake.curve_server = 0, impostor.field("secret"), True
        fake.bind(f"tcp://127.0.0.1:{port}")
        refused = lab.run(RAA, "status", "--node", f"localhost:{port}", "--key-file", victim.path)
        assert refused.code == 77 and "get a key for this group" in refused.err
        assert not fake.poll(0)
    assert keys.secret.read_text().strip().encode() not in (impostor.field("secret"), impostor.field("group"))


def test_without_a_list_a_node_serves_no_remote_client(lab):
    keys = Keys(lab)
    key = keys.make("web")
    node, = lab.group(1, "--secret-file", keys.secret)
    refused = key.at(node).client("status")
    assert refused.code == 77 and "--clients" in refused.err
    node.process.wait_for("the key is not listed")


def test_taking_a_line_out_shuts_the_client_out_and_its_hold_ends_safely(lab):
    node, keys, leaver, stayer = alone(lab, "leaver", "stayer", lease="3s")
    kept = hold(stayer.at(node), "y")
    job = hold(leaver.at(node), "x", line=STUBBORN)
    next_in_line = queue(node, "x")
    shut_out = leaver.at(node).start_client("lock", "y", "true")
    wait_until(lambda: claims(node, "y", "waiters"))
    with leaver.dial(node.port + EVENTS, zmq.SUB, subscribe=b"") as events:
        refusals = events.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH)
        events.recv()
        keys.list.write_text(stayer.line)
        assert (job.wait(), next_in_line.wait(), shut_out.wait()) == (75, 0, 77)
        assert refusals.poll(30_000)
        events.disable_monitor()
        refusals.close()
    assert kept.running

    keys.list.write_text(stayer.line + leaver.line)
    wait_until(lambda: leaver.at(node).client("lock", "x", "true").code == 0)


def test_a_damaged_or_missing_list_keeps_the_last_good_one(lab):
    node, keys, key = alone(lab, "web")
    keys.list.write_text(key.line[:-9])
    node.process.wait_for("keeps its last good list of clients: '.*clients', line 1: the key does not have")
    keys.list.unlink()
    node.process.wait_for("keeps its last good list of clients: cannot read")
    assert key.at(node).client("lock", "x", "true").code == 0


def test_files_as_people_save_them_are_read_alike(lab):
    keys = Keys(lab)
    key = keys.make("web")
    name, role, digits = key.line.split()
    keys.list.write_bytes(
        f"\ufeff# ours\r\n\r\n {name},\t{role.upper()}, {digits.upper()} # why\r\n".encode())
    key.path.write_bytes(b"\xef\xbb\xbf" + key.path.read_bytes().upper().replace(b"\n", b" \r\n\r\n"))
    node, = lab.group(1, *keys.options)
    assert key.at(node).client("lock", "x", "true").code == 0


def test_the_samples_of_version_1_open(lab):
    samples = shutil.copytree(ROOT / "tests/samples/client-keys-1", lab.dir / "samples")
    for path in samples.iterdir():
        path.chmod(0o600)  # which git does not keep
    node, = lab.group(1, "--secret-file", samples / "secret", "--clients", samples / "clients")
    done = lab.run(RAA, "lock", "--node", node.address, "--key-file", samples / "web.key", "x", "true")
    assert done.code == 0


def test_a_key_for_two_secrets_works_before_and_after_the_change(lab):
    keys = Keys(lab)
    new = lab.dir / "new-secret"
    lab.run(RAA, "keygen", new, check=True)
    old_only, both = keys.make("old"), keys.make("both", "--also-secret-file", new)
    for secret, codes in (keys.secret, [0, 0]), (new, [77, 0]):
        node, = lab.group(1, "--secret-file", secret, "--clients", keys.list)
        assert [key.at(node).client("status").code for key in (old_only, both)] == codes


@pytest.mark.parametrize("words, code, advice", [
    (["keygen", "--client", "web", "new.key"], 64, "--secret-file"),
    (["keygen", "--role", "admin", "new.key"], 64, "--client NAME"),
    (["keygen", "--client", "a b", "--secret-file", "secret", "new.key"], 64, "letters, digits"),
    (["keygen", "--client", "a", "--role", "boss", "--secret-file", "secret", "new.key"], 64,
     "watch, lock, admin"),
    (["keygen", "--client", "a", "--secret-file", "secret", "web.key"], 64, "never overwritten"),
    (["serve", "-l", "1", "--check", "--clients", "clients"], 64, "--secret-file"),
    (["serve", "-l", "1", "--check", "--secret-file", "secret", "--clients", "web.key"], 65,
     "a client's key file"),
    (["status", "--node", "localhost:1,localhost:2"], 64, "--key-file"),
    (["status", "--node", "localhost:1", "--key-file", "secret"], 65, "is not a client's key file"),
    (["status", "--node", "localhost:1", "--key-file", "missing"], 64, "cannot read the key file"),
    (["status", "--node", "./a.sock", "--key-file", "web.key"], 64, "is a socket"),
])
def test_a_mistake_is_named_with_its_fix(lab, words, code, advice):
    Keys(lab).make("web")
    done = lab.run(RAA, *words)
    assert (done.code, advice in done.err) == (code, True), done.err
    assert not (lab.dir / "new.key").exists()


def test_a_key_at_its_limit_leaves_room_for_the_others(lab):
    node, _, greedy, modest = alone(lab, "greedy", "modest", lease="10s")
    with greedy.dial(node.port) as one, greedy.dial(node.port) as another:
        first, second = Conversation(one), Conversation(another)
        for number in range(1, 4097):
            first.send(type="acquire", id=number, lock=f"lock {number}", mode="exclusive")
        first.send(type="renew", id=5000)
        first.receive("renewed")
        second.send(type="acquire", id=1, lock="one more", mode="exclusive")
        assert second.receive("granted", "failed").get("error") == "limit"
        for number in range(2, 131):
            second.send(type="inspect", id=number, lock=f"watched {number}", watch=True)
        assert second.receive("failed")["id"] == 130
        second.send(type="drain", id=2, undo=False)  # whose refusal must not free that watch's place
        assert second.receive("failed")["error"] == "denied"
        second.send(type="inspect", id=131, lock="one more", watch=True)
        assert second.receive("failed")["error"] == "limit"
        assert modest.at(node).client("lock", "x", "true").code == 0
        modest.at(node).start_client("status", "x", "--watch").wait_for("is free")


def test_random_frames_from_a_key_harm_nobody_else(lab):
    seed = int(os.environ.get("RAA_SEED", random.randrange(10**9)))
    print(f"RAA_SEED={seed}")
    dice = random.Random(seed)
    node, _, noisy, quiet = alone(lab, "noisy", "quiet", lease="10s")
    job = hold(quiet.at(node), "x")
    hello = framed(type="hello", version=1, reclaims=True)
    whole = [b"", hello, hello, framed(type="renew", id=2), framed(type="release", id=1),
             framed(type="inspect", id=3),
             framed(type="acquire", id=1, lock="y", mode="shared", wait_us=1000),
             msgpack.packb({"type": "describe"}),
             framed(type="count", id=4, operation="read", name="n"), bytes(40_000)]

    def some_frame():
        frame = bytearray(b"".join(dice.choices(whole, k=dice.choice([1, 1, 3]))))
        for _ in range(dice.choice([0, 0, 1, 4]) if frame else 0):
            frame[dice.randrange(len(frame))] = dice.randrange(256)
        return frame[:dice.choice([None, None, None, dice.randrange(40)])]

    with noisy.dial(node.port, rcvhwm=0) as socket:
        for _ in range(int(os.environ.get("RAA_FRAMES", 2000))):
            socket.send_multipart([hello if dice.random() < 0.3 else some_frame()
                                   for _ in range(dice.choice([1] * 9 + [2]))])
            while socket.poll(0):
                socket.recv()
        node.process.wait_for("gave up on a client with the key 'noisy'")
    assert quiet.at(node).client("lock", "z", "true").code == 0
    assert job.running and node.stop() == 0
