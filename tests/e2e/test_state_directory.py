"""--state-dir and --new-group."""
import shutil
import zlib
from pathlib import Path

import msgpack
import pytest

from harness import ROOT, Group, Node
from harness.mounts import Mounts

FAR_FUTURE = 4 * 10**15  # a token that no wall clock explains


def token(node):
    return int(node.client("lock", "x", "-c", "echo $RAA_TOKEN", check=True).out)


def rewrite(path, **fields):
    file = msgpack.unpackb(path.read_bytes())
    body = msgpack.packb(msgpack.unpackb(file["body"]) | fields)
    path.write_bytes(msgpack.packb(file | {"body": body, "crc32": zlib.crc32(body)}))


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


def test_a_damaged_or_newer_file_is_refused_and_left_alone(lab):
    node, = lab.group(1, state=True)
    node.stop()
    path = node.state_dir / "state"
    good = path.read_bytes()
    newer = msgpack.packb(msgpack.unpackb(good) | {"version": 4})
    for bad, complaint in [(b"", "damaged"), (good[:-3], "damaged"), (newer, "format version 4"),
                           (good[:-1] + bytes([good[-1] ^ 1]), "checksum"), (bytes(8 * 2**20 + 1), "larger")]:
        path.write_bytes(bad)
        for options in ([], ["--new-group"]):
            assert node.start(*options).process.wait() == 65
            assert complaint in node.process.err and str(path) in node.process.err
            assert path.read_bytes() == bad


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
    node, = lab.group(1, state=True, hosts=lab.network(1), start=False)
    node.listen, node.peers = 1234, []  # the sample's address
    shutil.copytree(ROOT / "tests/samples/state-dir-1", node.state_dir)
    node.start().wait_ready()
    assert token(node) > FAR_FUTURE
    assert node.client("eventcount", "read", "jobs").out == "2\n"


def test_a_full_disk_stops_grants_and_never_lowers_a_token(lab):
    node, = group = lab.group(1, state=True)
    stop_and_raise_ceilings(group)
    node.host = Mounts(lab, f"""cp {node.state_dir}/state .
                                mount -t tmpfs -o size=64k,mode=700 disk {node.state_dir}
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
