"""--state-dir and --new-group."""
import itertools
import shutil
from pathlib import Path

import msgpack
import pytest

from harness import BUILD, ROOT, Group, Node, wait_until
from harness.database import STATE, opened, rewrite, rows, state_in
from harness.mounts import Mounts
from harness.wire import Connection

FAR_FUTURE = 4 * 10**15  # a token that no wall clock explains


def token(node):
    return int(node.client("lock", "x", "-c", "echo $RAA_TOKEN", check=True).out)


def files(node):
    """SQLite's index of the log holds nothing of its own."""
    return {path.name: path.read_bytes() for path in node.state_dir.iterdir() if path.name != "state-shm"}


def advance(node, name="jobs"):
    return int(node.client("eventcount", "advance", name, check=True).out)


def with_sample(lab, sample):
    node, = lab.group(1, state=True, hosts=lab.network(1), start=False)
    node.listen, node.peers = 1234, []  # the sample's address
    shutil.copytree(ROOT / "tests/samples" / sample, node.state_dir)
    return node


def stop_and_raise_ceilings(group):
    group.stop()
    for node in group:
        rewrite(node.state_dir / "state", ceiling=FAR_FUTURE)


def test_members_tokens_and_eventcounts_outlive_the_whole_group(lab):
    group = lab.group(3, state=True)
    assert group[0].client("eventcount", "advance", "jobs").out == "1\n"
    stop_and_raise_ceilings(group)
    for node in group:
        node.peers = []
    Group(group[:2]).start().wait_ready()
    before = token(group[0])
    assert before > FAR_FUTURE
    for node in group:
        node.kill()
    group.start().wait_ready()
    assert token(group[2]) > before
    assert group[1].client("eventcount", "read", "jobs").out == "1\n"


def assert_refused(node, complaint):
    before = files(node)
    for options in ([], ["--new-group"], ["--check"]):
        assert node.start(*options).process.wait() == 65
        assert complaint in node.process.err and str(node.state_dir / "state") in node.process.err
        assert files(node) == before


def test_a_damaged_or_newer_database_is_refused_and_left_alone(lab):
    node, = lab.group(1, state=True)
    advance(node)
    node.stop()
    path = node.state_dir / "state"
    good = path.read_bytes()
    for bad, complaint in [(b"", "it is empty"), (good[:15], "damaged"), (good[:-4096], "damaged"),
                           (good[:-3], "damaged"), (b"s" + good[1:], "damaged"),
                           (good.replace(b"jobs", b"jabs"), "checksum")]:
        path.write_bytes(bad)
        assert_refused(node, complaint)
    for change, complaint in [("PRAGMA user_version = 5", "format version 5"),
                              ("PRAGMA application_id = 1", "some other database"),
                              ("DELETE FROM state WHERE key > x'45'", "rows are missing"),
                              ("DELETE FROM state", "rows are missing"), ("DROP TABLE state", "damaged")]:
        path.write_bytes(good)
        with opened(path) as database:
            database.execute(change)
        assert_refused(node, complaint)


def test_a_damaged_log_never_gives_an_older_state(lab):
    node, = lab.group(1, state=True)
    assert [advance(node) for _ in range(3)] == [1, 2, 3]
    assert {path.stat().st_mode & 0o777 for path in node.state_dir.iterdir()} == {0o600}
    node.kill()
    log = node.state_dir / "state-wal"
    good = log.read_bytes()
    for bad in (b"", good[:-100], good.replace(b"jobs", b"jabs", 1)):
        log.write_bytes(bad)
        assert_refused(node, "'state-wal' is missing or damaged")
    log.unlink()
    assert_refused(node, "'state-wal' is missing or damaged")
    log.write_bytes(good)
    assert advance(node.start().wait_ready()) == 4


def test_a_log_that_is_left_behind_does_not_reach_a_new_database(lab):
    node, = lab.group(1, state=True)
    advance(node)
    node.kill()
    (node.state_dir / "state").unlink()
    assert advance(node.start().wait_ready(), "other") == 1
    node.restart().wait_ready()
    assert [count["name"] for count in node.status()["eventcounts"]] == ["other"]


def test_an_advance_writes_only_its_own_rows(lab):
    node, = lab.group(1, state=True)
    names = [f"{number:0250}" for number in range(100)]
    for name in names:
        advance(node, name)
    node.stop()
    log = node.state_dir / "state-wal"
    advance(node.start().wait_ready(), names[0])
    before = log.stat().st_size
    assert advance(node, names[50]) == 2
    assert 0 < log.stat().st_size - before < 32 * 1024  # the eventcounts alone take 50 KiB
    node.kill()
    stored = rows(node.state_dir / "state")
    assert [body["value"] for key, body in sorted(stored.items()) if key[:1] == b"C"] == [1] * 100 + [2, 2]


def test_a_directory_serves_one_node(lab):
    node, = lab.group(1, state=True)
    other, = lab.group(1, start=False)
    assert other.start("--state-dir", node.state_dir).process.wait() == 69
    assert "in use by another node" in other.process.err
    node.stop()
    assert other.start("--state-dir", node.state_dir).process.wait() == 78
    assert node.start("--lease", "2s").process.wait() == 78
    assert "--new-group" in node.process.err
    assert other.start("--state-dir", node.state_dir / "state").process.wait() == 64


def test_the_sample_of_version_1_is_taken_up(lab):
    node = with_sample(lab, "state-dir-1").start().wait_ready()
    assert token(node) > FAR_FUTURE
    assert node.client("eventcount", "read", "jobs").out == "2\n"


def test_the_sample_of_version_4_is_taken_up(lab):
    node = with_sample(lab, "state-dir-4").start().wait_ready()
    assert node.client("eventcount", "read", "jobs").out == "2\n"
    for name in ("migrate", "m" * 200):
        assert node.client("once", "--key", "v7", name, "echo", "ran", check=True).out == ""
    assert [(past["lock"], past["reason"], past.get("owner"), past.get("exit_code"))
            for past in node.client("history", "--json").json_lines()[3:7]] == [
        ("backup", "released", None, 3), ("deploy", "released", "ci", None),
        ("staging", "held", "ann", None), ("reboot", "held", "alpha", None)]
    assert node.client("lock", "-n", "staging", "true").code == 1
    assert node.client("release", "reboot", "--owner", "alpha").code == 0


def test_the_space_of_released_holds_is_given_back(lab):
    node, = lab.group(1, "--history-size=0", state=True)
    client = Connection(node)
    locks = [f"{number:0250}" for number in range(3000)]

    def call_all(operation, tokens):
        for number, lock in enumerate(locks):
            client.send(type="durable", id=number + 1, operation=operation, lock=lock, owner="ann",
                        token=tokens.get(number + 1))
        return [client.receive() for _ in locks]

    def size():
        return sum(path.stat().st_size for path in node.state_dir.iterdir())

    tokens = {reply["id"]: reply["token"] for reply in call_all("acquire", {})}
    assert size() > 2**20
    assert {reply["value"] for reply in call_all("release", tokens)} == {1}
    wait_until(lambda: size() < 320 * 1024, "the files to shrink")


@pytest.mark.parametrize("sample", ["state-dir-1", "state-dir-2", "state-dir-2-records", "state-dir-3"])
def test_a_crash_at_any_step_of_a_migration_loses_nothing(lab, sample):
    node, = lab.group(1, state=True, start=False)  # whose address is another, so it ends once it has migrated
    path = node.state_dir / "state"
    old = state_in(msgpack.unpackb((ROOT / "tests/samples" / sample / "state").read_bytes()))
    for step in itertools.count(1):
        shutil.copytree(ROOT / "tests/samples" / sample, node.state_dir)
        code = node.start(env={"LD_PRELOAD": BUILD / "raa_test_faults.so", "RAA_TEST_CRASH_AT": str(step),
                               "ASAN_OPTIONS": "verify_asan_link_order=0"}).process.wait()
        assert node.start().process.wait() == 78
        stored = rows(path)
        lists = {field: [body for key, body in sorted(stored.items()) if key[:1] == kind]
                 for field, kind in [("eventcounts", b"E"), ("receipts", b"C")]}
        assert state_in(stored[STATE]) | lists == old
        shutil.rmtree(node.state_dir)
        if code == 78:
            break
    assert step > 5


def test_a_damaged_file_of_an_earlier_release_is_refused_and_left_alone(lab):
    node, = lab.group(1, state=True, start=False)
    node.state_dir.mkdir()
    good = (ROOT / "tests/samples/state-dir-3/state").read_bytes()
    for bad, complaint in [(good[:-3], "damaged"), (good[:-1] + bytes([good[-1] ^ 1]), "checksum")]:
        (node.state_dir / "state").write_bytes(bad)
        assert_refused(node, complaint)


def test_a_full_disk_stops_grants_and_never_lowers_a_token(lab):
    node, = group = lab.group(1, state=True)
    stop_and_raise_ceilings(group)
    node.host = Mounts(lab, f"""cp {node.state_dir}/state .
                                mount -t tmpfs -o size=1m,mode=700 disk {node.state_dir}
                                cp state {node.state_dir}; cat /dev/zero >{node.state_dir}/filler || true""")
    disk = Path(f"{node.host.root}{node.state_dir}")
    node.start().process.wait_for("No space left on device")
    assert node.client("lock", "-w", "2s", "x", "true").code == 69
    assert (disk / "state").read_bytes() == (lab.dir / "state").read_bytes()
    (disk / "filler").unlink()
    first = token(node)
    assert FAR_FUTURE < first < token(node.restart().wait_ready())


@pytest.mark.parametrize("more_options", [[], ["-a", "maekawa", "--lease", "500ms"]], ids=str)
def test_a_dead_host_is_replaced_with_new_group(lab, more_options):
    a, b, dead = old = lab.group(3, state=True)
    stop_and_raise_ceilings(old)
    new = Group([a, b, Node(lab, a.options, loop=False, state=True, host=None)])
    for node in new:
        node.options += more_options
        node.start("--new-group")
    new.wait_ready()
    assert [member["address"] for member in a.status()["members"]] == new.addresses
    assert all(token(node) > FAR_FUTURE for node in new)

    dead.start()
    assert dead.client("status", "--wait", "1500ms").code == 69
    for node, options in [(a, ["--new-group"]), (b, [])]:  # the option may stay on the line, or go
        assert node.restart(*options).wait_ready().client("lock", "x", "true").code == 0
