"""The secret, the socket's permissions, and what a packaged group shows to the network."""
import grp
import os
import re
import shutil
import stat
import sys
from socket import create_connection

import msgpack
import pytest
import zmq

from harness import wait_until
from harness.mounts import OWN_SOCKETS, Mounts
from harness.wire import zmq_socket
from harness.pages import Page
from harness.site import service_command


def keygen(lab, name):
    assert lab.run("raa", "keygen", name, check=True).output == ""
    return lab.dir / name


def test_keygen_writes_a_private_file_and_never_overwrites(lab):
    secret = keygen(lab, "secret")
    text = secret.read_text()
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert lab.run("raa", "keygen", secret).code == 64
    assert secret.read_text() == text != keygen(lab, "another").read_text()


def test_a_secret_file_as_people_save_it(lab):
    key = keygen(lab, "secret").read_bytes().strip()
    a, b, c = group = lab.group(3, start=False)
    for node, text in [(a, key + b"\r\n\r\n"), (b, b"\xef\xbb\xbf" + key), (c, b"\n " + key + b" \n")]:
        path = lab.dir / f"{node.port}.secret"
        path.write_bytes(text)
        path.chmod(0o640 if node is a else 0o600)
        node.start("-v", env={"RAA_SECRET_FILE": path})
    group.wait_ready()
    assert lab.monitor("--duration", "2s", b.address).wait() == 77
    assert not any(key.decode() in node.process.output for node in group)

    (lab.dir / "bad").touch(0o600)
    for bad in [b"", key[:-1], key + b"\n" + key, b"\xff" * 40, b"~" * 40]:
        (lab.dir / "bad").write_bytes(bad)
        done = lab.run("raa", "-l", lab.port(), "--secret-file", "bad")
        assert done.code == 65 and key[:20].decode() not in done.err


@pytest.mark.parametrize("other, at_member, at_stranger", [
    ("wrong", "secrets differ", "secrets differ"), (None, "have no secret", "this one has none")])
def test_a_wrong_or_missing_secret_is_named_on_both_sides(lab, other, at_member, at_stranger):
    member, stranger = lab.group(2, start=False)
    member.peers = []
    member.start("--secret-file", keygen(lab, "secret"))
    options = ["--secret-file", keygen(lab, other)] if other else ["--insecure"]
    stranger.start(*options)
    member.process.wait_for(f"refused a connection.*{at_member}")
    stranger.process.wait_for(f"cannot talk to {member.address}: .*{at_stranger}")
    assert lab.monitor(*options, member.address).wait() == 77
    assert len(member.status()["members"]) == 1
    assert member.process.err.count(at_member) == 1

    stranger.restart("--secret-file", "secret")
    assert member.client("lock", "x", "true").code == 0


def test_a_node_names_a_missing_secret_at_the_first_visit(lab):
    """Several nodes, since which end of a connection notices is chance."""
    keygen(lab, "secret")
    for node in lab.group(8, "--secret-file", "secret", start=False):
        node.peers = []
        node.start().process.wait_for("listens")
        assert lab.monitor("--insecure", node.address).wait() == 77
        node.process.wait_for("the other end seems to have no secret")


def test_a_node_names_a_missing_secret_when_the_caller_always_hangs_up_first(lab):
    keygen(lab, "secret")
    node, = lab.group(1, "--secret-file", "secret")

    def named_after_a_few_calls():
        for _ in range(4):
            with create_connection(("127.0.0.1", node.port), timeout=30) as caller:
                assert caller.recv(1)
        return "seems to have no secret" in node.process.err

    assert not named_after_a_few_calls()
    wait_until(named_after_a_few_calls)


def test_the_public_key_alone_admits_nobody(lab):
    key = keygen(lab, "secret").read_bytes().strip()
    public = zmq.curve_public(key)
    node, = lab.group(1, "--secret-file", "secret", "--hold", "5ms", "--rest", "5ms", loop=True)

    def curve(kind, port, own_key):
        return zmq_socket(kind, port, curve_serverkey=public, curve_secretkey=own_key,
                          curve_publickey=zmq.curve_public(own_key))

    for kind, port in [(zmq.DEALER, node.port), (zmq.SUB, node.port + 1000)]:
        with curve(kind, port, zmq.curve_keypair()[1]) as stranger, curve(kind, port, key) as member:
            for socket in (stranger, member):
                if kind == zmq.SUB:
                    socket.subscribe("")
                else:
                    socket.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}))
            node.process.wait_for(f"refused a connection to port {port}")
            assert member.recv()
            assert not stranger.poll(100)


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_the_socket_is_for_the_user_and_the_socket_group(lab):
    nobody, friends = 65534, grp.getgrnam("users").gr_gid
    lab.dir.chmod(0o755)
    private, = lab.group(1, start=False)
    shared, = lab.group(1, "--socket-group", "users", start=False)
    for node in (private, shared):
        node.start(umask=0).wait_ready()

    def connects(node, group):
        dial = f"import socket; socket.socket(socket.AF_UNIX).connect('{node.socket}')"
        done = lab.run(sys.executable, "-c", dial, user=nobody, group=group, extra_groups=[])
        assert done.code == 0 or "PermissionError" in done.err
        return done.code == 0

    assert connects(shared, friends)
    assert not connects(shared, nobody) and not connects(private, friends) and not connects(private, 0)
    assert lab.run("raa", "-l", lab.port(), "--socket", "s", "--socket-group", "no such group").code == 64


@pytest.mark.parametrize("secure", [True, False], ids=["secret", "insecure"])
def test_only_an_insecure_group_shows_its_lock_names_on_the_wire(lab, secure):
    if not shutil.which("tcpdump"):
        pytest.skip("the capture needs the package tcpdump")
    blocks = Page("docs/manual/getting-started.md").blocks() + Page("docs/reference/monitor.md").blocks()
    page = "".join(block.text for block in blocks).replace("/etc/raa/secret", "secret")

    def command(start):
        """The pages' first line that has it, from there on."""
        line = re.search(f"{start}.*", page)[0]
        return line if secure else line.replace("--secret-file secret", "")

    network = lab.network(4)
    names = ["alpha", "beta", "gamma"]
    (lab.dir / "hosts").write_text("".join(f"{host.ip} {name}\n" for host, name in zip(network, names)))
    files = f"mount --bind hosts /etc/hosts; mount -t tmpfs state /var/lib; {OWN_SOCKETS}"
    *members, outside = [Mounts(lab, files, host) for host in network]
    capture = lab.start("tcpdump", "-i", "br0", "-Z", "root", "--immediate-mode", "-Uw", "-",
                        host=network.switch)
    capture.wait_for("listening on")

    lab.run("sh", "-c", command("raa keygen"), check=True)
    service = service_command("raa.conf").replace("-group raa", "-group root")
    settings = [command(f"{key} = ") for key in ("listen", "peers", "secret-file")]
    (lab.dir / "raa.conf").write_text("\n".join(settings if secure else settings[:2]))
    for host in members:
        lab.start("sh", "-c", f"RAA_OPTIONS='--lease 1s'; exec {service}"
                  + ("" if secure else " --insecure"), host=host)
    for host in members:
        lab.run("sh", "-c", command("raa status"), host=host, check=True)
    monitor = lab.start("sh", "-c", f"exec {command('raa-monitor')} --json", host=outside)

    def seen_by_monitor():
        for host in members:
            lab.run("sh", "-c", command("raa lock"), host=host, check=True)
        return len({it["node"] for it in monitor.json_lines() if it["event"] == "enter"}) == 3

    wait_until(seen_by_monitor)
    assert monitor.stop() == 0
    if secure:
        keygen(lab, "wrong")
        refused = lab.monitor("--secret-file", "wrong", "--json", "alpha:1234", host=outside)
        assert refused.wait() == 77 and "backup" not in refused.output
        lab.start("raa", "serve", "-l", f"{outside.ip}:1234", "--secret-file", "wrong", "alpha:1234",
                  host=outside).wait_for("secrets differ")
        assert lab.run("raa", "lock", "-n", "backup", "true", host=outside).code == 69
    capture.stop()
    packets = capture.out_path.read_bytes()
    assert (b"CURVE" in packets, b"backup" in packets) == (secure, not secure)
