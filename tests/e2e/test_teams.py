"""A key with prefixes uses and sees only its own names, through every way in."""
import json
import shutil
from types import SimpleNamespace

import msgpack
import pytest
import zmq

from harness import BUILD, PATIENT, RAA, ROOT, Conversation, Keys, wait_until
from harness.api import DOCUMENT, http_group
from harness.ports import EVENTS
from jobs import SANITIZED, claims, hold

THEIRS = ["theirs/held", "theirs/stored", "theirs/job", "theirs/count", "theirs/state"]
HELD, STORED, JOB, COUNT, STATE = THEIRS
OURS = ["--prefix", "ours/", "--prefix", "also-ours."]
PRIVATE = "private"  # in all that the other team says of its holds and jobs


def all_admit(group, key):
    for node in group:
        wait_until(lambda: key.at(node).client("status").code == 0, "the new list")


def locks_at(node):
    return {lock["name"] for lock in node.status()["locks"]}


@pytest.fixture(scope="module")
def teams(shared_lab):
    """Our key and token are an admin's, and have the name of the other team's."""
    group = http_group(shared_lab, 3, *PATIENT, lease="4s")
    token = group.keys.token("web", "--role", "admin", *OURS)
    key = group.keys.make("web", "--role", "admin", *OURS)
    all_admit(group, key)
    node = group[1]
    holder = hold(node, HELD, "--label", PRIVATE, line="echo inside; exec sleep 600")
    stored = node.api.hold(STORED, owner=PRIVATE)
    assert node.api.call("LOCK", f"/v1/terraform/{STATE}", {"ID": PRIVATE}).status == 200
    node.client("once", "--key", PRIVATE, JOB, "true", check=True)
    node.client("eventcount", "advance", COUNT, check=True)
    wait_until(lambda: all(other.status()["once"] and len(locks_at(other)) == 3 for other in group))
    return SimpleNamespace(lab=shared_lab, group=group, key=key, ours=key.at(group[0]), stored=stored,
                           holder=holder, api=group[0].api.using(token))


def others_state(teams):
    node = teams.group[2]
    locks = {lock["name"]: [(it.get("token"), it.get("broken")) for it in lock["holders"] + lock["waiters"]]
             for lock in node.status()["locks"] if lock["name"] in THEIRS}
    past = [hold["token"] for hold in node.client("history", "--json").json_lines() if hold["lock"] in THEIRS]
    return locks, past, node.client("jobs", JOB, "--json").out, node.client("eventcount", "read", COUNT).out


@pytest.fixture
def unchanged(teams):
    before = others_state(teams)
    assert set(before[0]) == {HELD, STORED, STATE}
    yield
    assert others_state(teams) == before and teams.holder.running


def test_every_command_is_exit_77_outside_the_prefixes(teams, unchanged):
    ran = ["touch", "ran"]
    commands = [
        ["lock", HELD, *ran], ["lock", "-n", JOB, *ran], ["lock", "--verbose", "-s", HELD, *ran],
        ["lock", "--limit", "2", JOB, *ran], ["lock", "--at-least", "1h", JOB, *ran],
        ["lock", "--also", HELD, "ours/x", *ran], ["lock", "--reentrant", HELD, *ran],
        ["lock", "/theirs/file", *ran], ["lock", "ours", *ran],
        ["once", "--key", "next", JOB, *ran], ["once", "--per", "day", "--force", JOB, *ran],
        ["acquire", "--ttl", "1h", JOB], ["renew", "--token", teams.stored, STORED],
        ["release", "--token", teams.stored, STORED], ["release", "--owner", PRIVATE, STORED],
        ["break", HELD], ["break", "--force", STORED], ["status", HELD], ["status", "--json", HELD],
        ["status", "--watch", HELD], ["history", JOB], ["jobs", JOB], ["jobs", "forget", JOB],
        ["eventcount", "advance", COUNT], ["eventcount", "read", COUNT], ["eventcount", "await", COUNT, "1"],
        ["drain"], ["member", "add", "localhost:9"], ["checkpoint", "take"]]
    for words in commands:
        done = teams.ours.client(*words)
        assert (done.code, done.out, PRIVATE in done.err) == (77, "", False), (words, done.err)
    assert not (teams.lab.dir / "ran").exists()
    assert "use a name that starts with 'also-ours.' or 'ours/'" in teams.ours.client("status", HELD).err


def test_a_name_outside_the_prefixes_is_denied_before_any_wait(teams, unchanged):
    job = hold(teams.ours, "ours/busy", line="echo inside; exec sleep 600")
    assert teams.ours.client("lock", "-w", "1s", "--also", HELD, "ours/busy", "true").code == 77
    job.stop()


def test_every_message_is_denied_outside_the_prefixes(teams, unchanged):
    token = claims(teams.group[0], HELD, "holders")[0]["token"]
    with teams.key.dial(teams.group[1].port) as socket:
        talk = Conversation(socket)
        calls = [
            dict(type="acquire", lock=JOB, mode="exclusive"),
            dict(type="acquire", lock="ours/x", mode="shared", limit=1, slots_of=[HELD]),
            dict(type="acquire", lock="ours/x", mode="shared", given_as=HELD),
            dict(type="reclaim", lock=HELD, mode="exclusive", wait_us=1000,
                 ticket=dict(hold=[0, 1, 1], claim=[0, 1, 1], token=token, mac=1)),
            dict(type="durable", operation="release", lock=STORED, token=int(teams.stored)),
            dict(type="inspect", lock=HELD), dict(type="inspect", lock=HELD, watch=True),
            dict(type="history", member=teams.group[1].address, lock=JOB),
            dict(type="break", lock=HELD, token=token),
            dict(type="record", name=JOB, key="next", token=token, write=True),
            dict(type="jobs", name=JOB), dict(type="forget", name=JOB),
            dict(type="count", operation="read", name=COUNT)]
        for number, call in enumerate(calls, 1):
            talk.send(id=number, **call)
            answer = talk.receive("failed", "granted", "value", "status", "holds", "job_list", "stored")
            assert (answer["id"], answer.get("error")) == (number, "denied"), (call, answer)


def test_every_http_route_is_403_outside_the_prefixes(teams, unchanged):
    hold = {"lock": STORED, "token": teams.stored}
    requests = [("POST", "/v1/acquire", {"lock": JOB, "ttl_ms": None}), ("POST", "/v1/renew", hold),
                ("POST", "/v1/release", hold), ("GET", f"/v1/status?lock={HELD}"),
                ("GET", f"/v1/watch?lock={HELD}"), ("LOCK", f"/v1/terraform/{STATE}", {"ID": "ours"}),
                ("UNLOCK", f"/v1/terraform/{STATE}", {"ID": PRIVATE}), ("UNLOCK", f"/v1/terraform/{STATE}")]
    tried = {request[1].split("?")[0].replace(STATE, "{name}") for request in requests}
    assert tried | {"/v1/openapi.json"} == set(DOCUMENT["paths"])
    for request in requests:
        answer = teams.api.call(*request)
        assert (answer.status, PRIVATE.encode() in answer.text) == (403, False), request


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_the_library_is_denied_outside_the_prefixes(teams, unchanged):
    program = f"""
import raa
client = raa.Client()
with client.lock("ours/library"):
    print("inside")
try:
    client.lock({JOB!r}).acquire()
except PermissionError as error:
    print(error)
"""
    env = teams.ours.env | {"PYTHONPATH": BUILD / "python"}
    done = teams.lab.run("/usr/bin/python3", "-B", "-c", program, env=env, check=True)
    assert done.out.startswith("inside") and "outside the prefixes" in done.out


def test_a_key_uses_and_lists_its_own_names_and_no_others(teams, unchanged):
    ours = teams.ours
    job = hold(ours, "ours/held", "--also", "also-ours.held", line="echo inside; exec sleep 600")
    ours.client("once", "--per", "day", "ours/job", "true", check=True)
    assert ours.client("eventcount", "advance", "ours/count").out == "1\n"
    token = teams.api.hold("ours/stored")
    assert teams.api.call("LOCK", "/v1/terraform/ours/state", {"ID": "run"}).status == 200
    ours.start_client("status", "--watch", "ours/held").wait_for("web@127.0.0.1")

    for node in teams.group:  # since each shows the eventcounts that it owns
        wait_until(lambda: "ours/stored" in locks_at(node))
        remote = teams.key.at(node)
        shown = {words: remote.client(*words.split(), check=True).output
                 for words in ("status", "status --json", "history", "history --json", "jobs", "jobs --json")}
        shown["HTTP"] = node.api.using(teams.api.token).call("GET", "/v1/status").text.decode()
        for way, text in shown.items():
            assert "theirs" not in text and PRIVATE not in text, way
            assert ("ours/job" if "jobs" in way else "ours/stored") in text, way
        assert "sees only names that start with also-ours. or ours/" in shown["status"]
        assert json.loads(shown["HTTP"])["prefixes"] == ["also-ours.", "ours/"]

    assert teams.api.release("ours/stored", token).status == 200
    assert (ours.client("break", "ours/held").code, job.wait()) == (0, 75)
    assert ours.client("jobs", "forget", "ours/job").code == 0


def test_others_holds_make_no_pages_in_a_history(teams):
    node = teams.group[2]
    for number in range(400):
        name = f"crowd/{number:0>200}"
        node.api.release(name, node.api.hold(name))
    teams.key.at(node).client("lock", "ours/after-the-crowd", "true", check=True)
    with teams.key.dial(node.port) as socket:
        talk = Conversation(socket)
        talk.send(type="history", id=1, member=node.address)
        page = talk.receive("holds")
    assert "next" not in page and "ours/after-the-crowd" in {record["lock"] for record in page["records"]}


@pytest.mark.parametrize("name", ["ours/a.lock", "ours/file"])
def test_its_names_are_never_resolved_as_paths(teams, name):
    (teams.lab.dir / "ours").mkdir(exist_ok=True)
    (teams.lab.dir / "ours/file").touch()
    ours = teams.ours
    job = hold(ours, name, "--also", "ours/b.lock", line="echo inside; exec sleep 600")
    assert [lock for lock in locks_at(teams.group[0]) if lock.endswith(name)] == [name]
    assert teams.group[1].client("lock", "-n", name, "true").code == 1
    for words in (["status", name], ["history", name], ["break", name], ["once", "--key", "k", name, "true"],
                  ["jobs", "forget", name], ["acquire", "--ttl", "1s", name]):
        ours.client(*words, check=True)
    assert job.wait() == 75


def test_a_key_without_prefixes_still_resolves_paths(teams):
    key = teams.group.keys.make("plain")
    all_admit(teams.group, key)
    hold(key.at(teams.group[0]), "plain.lock", line="echo inside; exec sleep 600")
    assert claims(teams.group[0], str(teams.lab.dir.resolve() / "plain.lock"), "holders")


def test_it_gets_no_events_and_no_snapshot(teams):
    node = teams.group[1]
    monitor = teams.lab.monitor("--key-file", teams.key.path, "--json", node.address)
    assert monitor.wait() == 77 and "this key has prefixes" in monitor.err and "theirs" not in monitor.output
    with teams.key.dial(node.port) as socket:
        for query in {"type": "DESCRIBE"}, {"type": "FETCH", "incarnation": [1, 1], "from": 1}:
            socket.send(msgpack.packb({"v": 1} | query))
            assert b"REFUSAL" in socket.recv()
    with teams.key.dial(node.port + EVENTS, zmq.SUB, subscribe=b"") as events:
        with events.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH) as refusals:
            events.connect(f"tcp://localhost:{node.port + EVENTS}")  # as the first refusal may have passed
            assert refusals.poll(30_000)
            events.disable_monitor()
        assert not events.poll(0)


def test_a_prefix_that_is_added_to_a_line_ends_its_jobs_and_its_events(lab):
    keys = Keys(lab)
    key = keys.make("web")
    node, = lab.group(1, *keys.options, lease="3s")
    job = hold(key.at(node), "theirs")
    monitor = lab.monitor("--key-file", key.path, "--json", node.address)
    monitor.wait_for("theirs")
    with key.dial(node.port + EVENTS, zmq.SUB, subscribe=b"") as events:
        events.recv()
        with events.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH) as refusals:
            keys.list.write_text(key.line.replace(" lock ", " lock prefix=ours/ "))
            assert refusals.poll(30_000)
            events.disable_monitor()
    monitor.wait_for("this key has prefixes")
    assert job.wait() == 75
    assert [key.at(node).client("lock", name, "true").code for name in ("theirs", "ours/a.lock")] == [77, 0]


def test_the_sample_with_prefixes_opens(lab):
    samples = shutil.copytree(ROOT / "tests/samples/client-keys-1", lab.dir / "samples")
    shutil.copy(ROOT / "tests/samples/clients-2", samples)
    for path in samples.iterdir():
        path.chmod(0o600)  # which git does not keep
    node, = lab.group(1, "--secret-file", samples / "secret", "--clients", samples / "clients-2")
    lock = [RAA, "lock", "--node", node.address, "--key-file", samples / "web.key"]
    assert [lab.run(*lock, name, "true").code for name in ("teamA/x", "shared/x", "x")] == [0, 0, 77]


@pytest.mark.parametrize("prefixes, advice", [
    *(([prefix], "is not a prefix")
      for prefix in ("", "team A/", "a/\r", "a#b", "a/,b/", "x" * 256, "\udcff")),
    (["team/*"], "leave the * out"), ([f"{number}/" for number in range(17)], "at most 16 prefixes")])
def test_keygen_refuses_a_bad_prefix(lab, prefixes, advice):
    options = [word for prefix in prefixes for word in ("--prefix", prefix)]
    done = lab.run(RAA, "keygen", "--client", "web", *options, "--http", "token")
    assert (done.code, done.out, advice in done.err) == (64, "", True), done.err
    assert not (lab.dir / "token").exists()


@pytest.mark.parametrize("line", [
    "web lock prefix= KEY", 'web lock prefix="" KEY', "web lock prefix=team A/ KEY",
    "web lock prefix=a/,b/ KEY", "web lock a/ KEY", "web lock prefix=#a KEY", "web lock KEY prefix=a/",
    "web lock KEY\nprefix=a/", "web lock prefix=a/ KEY\nweb lock KEY",
    f"web lock prefix={'x' * 256} KEY"])
def test_a_damaged_prefix_never_leaves_a_key_unlimited(lab, line):
    keys = Keys(lab)
    keys.list.write_text(line.replace("KEY", "raa1:" + "0" * 64))
    done = lab.run(RAA, "serve", "-l", "1", "--check", *keys.options)
    assert (done.code, ", line " in done.err, "prefix" in done.err) == (65, True, True), done.err
