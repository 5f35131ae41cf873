"""A node's command line: the README's three lines, groups of several sizes, and each mistake."""
import fcntl
import itertools
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from datetime import datetime, timedelta, timezone

import msgpack
import psutil
import pytest
import zmq

from harness import RAA, ROOT, wait_until
from jobs import SANITIZED
from harness.wire import zmq_socket

THREE_LINES = ["raa -l 1234", "raa -l 1235 localhost:1234", "raa -l 1236 localhost:1234 localhost:1235"]
BRISK = ["--hold", "20ms", "--rest", "20ms"]


def entries(node):
    return node.process.out.count("enters demo")


def keeps_going(nodes):
    for node, before in [(node, entries(node)) for node in nodes]:
        wait_until(lambda: entries(node) > before + 1, f"{node.address} to enter again")


def test_the_three_lines_verbatim(lab):
    with open(__file__) as turn:  # two runs of the tests cannot share these ports
        fcntl.flock(turn, fcntl.LOCK_EX)
        try:
            for port in (1234, 1235, 1236):
                socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            pytest.skip(f"something is using port {port}")
        monitor = lab.monitor("--json", "--entries", 3)
        nodes = [lab.start(*line.split()) for line in reversed(THREE_LINES)]
        assert monitor.wait() == 0
        events = monitor.json_lines()
        assert {it["node"] for it in events if it["event"] == "enter"} == {
            "localhost:1234", "localhost:1235", "localhost:1236"}
        assert events[-1]["verdict"] == "clean"
        assert any(re.search(r"clock \d+ +leaves demo after 2\.\d s", node.out) for node in nodes)
        assert lab.run("env", "-i", RAA, "status").code == 0
        assert [node.stop(signal.SIGINT) for node in nodes] == [0, 0, 0]


@pytest.mark.parametrize("order", itertools.permutations(range(3)), ids=str)
def test_nodes_start_in_any_order(lab, order):
    group = lab.group(3, *BRISK, loop=True, lease="500ms", start=False)
    for index in order:
        group[index].peers = group.addresses[:index]
        group[index].start().process.wait_for("waiting for" if index != order[-1] else "listens")
    keeps_going(group)


@pytest.mark.parametrize("size, lease", [(1, "500ms"), (2, "500ms"), (31, "6s")])
@pytest.mark.xdist_group("floods")
def test_groups_of_other_sizes(lab, size, lease):
    if SANITIZED:  # 31 such nodes need more than two cores
        size = min(size, 9)
    group = lab.group(size, "--hold", "1ms", "--rest", "2s" if size > 2 else "20ms", loop=True, lease=lease,
                      start=False)
    for node in group:
        node.peers = group.addresses[:1]
    group.start()
    for node in group:
        node.process.wait_for("enters demo", timeout=120)
    assert len(group[-1].status()["members"]) == size


def test_a_group_on_ipv6_loopback(lab):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    group = lab.group(2, start=False)
    for node in group:
        node.listen, node.peers = f"[::1]:{node.port}", [f"[0:0::1]:{group[0].port}"]
    group.start().wait_ready()
    assert group[1].client("lock", "x", "true").code == 0
    assert {it["address"] for it in group[0].status()["members"]} == {node.listen for node in group}


def test_addresses_as_people_type_them(lab):
    a, b, c = group = lab.group(3, "-a", "Lamport", start=False)
    a.listen, a.peers = f"tcp://127.0.0.1:{a.port}", [f"{a.port},{b.port}, {c.port}"]
    b.listen, b.peers = f"LOCALHOST:{b.port}", [f"tcp://LocalHost:{a.port} 127.0.0.1:{a.port}\r"]
    c.peers = [c.port, b.port]
    group.start().wait_ready()
    assert [it["address"] for it in c.status()["members"]] == group.addresses


@pytest.mark.parametrize("line, complaint", [
    ("", "raa --help"),
    ("lokc x true", "'lokc' is not a command; choose from serve, lock"),
    ("-l 1234 serve", "a command comes before its options"),
    ("serve", "needs a port to listen on; run: raa serve -l 1234"),
    ("-l 87636", "a port is a number from 1 to 65535"),
    ("1235", "needs a port to listen on; run: raa -l 1235"),
    ("-l 1234x", "'1234x' is not an address"),
    ("-l 1234 localhost", "the port is missing"),
    ("-l 1234 ::1:1235", "needs brackets"),
    ("-l 1234 0.0.0.0:1235", "nobody can dial 0.0.0.0:1235"),
    ("-l 1234 1235 1236 1237", "run: raa -l 1234 1235 1236 1237 -n 4"),
    ("-n2 -l 1234 1235 1236", "run: raa -n 3 -l 1234 1235 1236"),
    ("-l 65000", "--events 0"),
    ("-l 1234 --events 1234", "both port 1234"),
    ("-l 1234 -n 65", "1 to 64"),
    ("-l 1234 -n ''", "1 to 64"),
    ("-l 1234 -a paxos", "choose from ricart-agrawala"),
    ("serve -l 1234 -a none", "excludes nobody"),
    ("serve -l 1234 --hold 1s", "does not run"),
    ("-l 1234 --lease 199ms", "from 200ms to 24h"),
    ("-l 1234 --hold soon", "--hold: 'soon' is not a duration"),
    ("-l 1234 --hold 4000d", "ten years"),
    pytest.param(f"-l 1234 --socket {'s' * 108}", "1 to 107 bytes", id="a long socket path"),
    ("-l 1234 --clock-drift nan", "not a drift"),
    ("-l 1234 --delay 1s", "too long for a lease of 3s"),
    ("-l 1234 --jitter=-1ms", "--jitter: '-1ms' is negative"),
    ("-l 1234 --min-delay 1h", "the quickest message"),
    ("-l 1234 --name ''", "1 to 255 bytes"),
    ("-l 1234 --secret-file missing", "cannot read the secret file 'missing'"),
    ("-l 1234 --bogus", "--bogus"),
    ("keygen", "FILE"),
])
def test_wrong_usage_gets_one_line(shared_lab, line, complaint):
    # On the lab's own ports, so that a line that is wrongly accepted disturbs nobody.
    ours = {port: str(shared_lab.port()) for port in re.findall(r"123\d", line)}
    line, complaint = (re.sub(r"123\d", lambda it: ours.get(it[0], it[0]), text)
                       for text in (line, complaint))
    done = shared_lab.run("raa", *shlex.split(line))
    assert (done.code, done.out, done.err.count("\n")) == (64, "", 1)
    assert complaint in done.err


def test_a_line_that_cannot_work_across_hosts_gets_the_right_one(lab):
    here, there = lab.network(2)
    for line, right in [
            (f"-l 1234 {there.ip}:1234",
             f"-l 0.0.0.0:1234 {there.ip}:1234 --advertise THIS-HOST:1234 --secret-file FILE"),
            ("-l 0.0.0.0:1234 --insecure", "-l 0.0.0.0:1234 --insecure --advertise THIS-HOST:1234"),
            (f"-l {here.ip}:1234", f"-l {here.ip}:1234 --secret-file FILE")]:
        done = lab.run("raa", *line.split(), host=here)
        assert done.code == 64 and done.err.endswith(f"run: raa {right}\n")


@pytest.mark.parametrize("command", ["", "serve", "keygen"])
def test_help_and_version(shared_lab, command):
    assert "Example" in shared_lab.run("raa", *command.split(), "--help", check=True).out
    assert re.fullmatch(r"raa \d+\.\d+\.\d+\n", shared_lab.run("raa", *command.split(), "--version").out)


@pytest.fixture(scope="module")
def running(shared_lab):
    """A group that is checked never to have been disturbed."""
    group = shared_lab.group(3, "--insecure", *BRISK, loop=True, lease="2s")
    yield group
    keeps_going(group)
    assert not any("drops" in node.process.out for node in group)


def test_a_node_keeps_the_pid_the_name_and_the_words_that_it_was_started_with(lab):
    words = [shutil.copy(RAA, lab.dir), "serve", "-l", str(lab.port()), "--socket", "node.sock"]
    started = lab.start(*words)
    started.wait_for("listens")
    node = psutil.Process(started.pid)
    assert (node.name(), node.cmdline(), node.children()) == ("raa", words, [])


def test_a_taken_port_or_socket(shared_lab, running):
    node, free = running[0], shared_lab.port()
    for options, complaint in [([node.port], f"{node.port}: the port is taken"),
                               ([free, "--events", node.port], "--events"),
                               ([free, "--socket", node.socket], "is in use")]:
        done = shared_lab.run("raa", "-l", *options)
        assert done.code == 69 and complaint in done.err
    assert node.status()["ready"]


def test_a_file_is_never_replaced_by_the_socket(lab):
    (lab.dir / "notes").write_text("precious")
    assert lab.run("raa", "-l", lab.port(), "--socket", "notes").code == 64
    assert (lab.dir / "notes").read_text() == "precious"


@pytest.mark.parametrize("options, complaint", [
    ([], "3 members"), (["-n", 4], "-n"), (["--lease", "1s"], "lease"), (["-a", "lamport"], "lamport"),
    (["--group", "other"], "other")])
def test_a_newcomer_that_does_not_fit_is_refused(shared_lab, running, options, complaint):
    done = shared_lab.run("raa", "-l", shared_lab.port(), "--socket", shared_lab.fresh_path("sock"),
                          "--insecure", "--lease", "2s", *options, running[0].address)
    assert done.code == 78 and complaint in done.err.splitlines()[-1]


def test_a_group_forms_once_the_odd_one_is_put_right(lab):
    a, b = group = lab.group(2, start=False)
    a.start()
    b.start("-a", "maekawa")
    for node in group:
        node.process.wait_for("maekawa.*ricart-agrawala|ricart-agrawala.*maekawa")
    b.restart()
    group.wait_ready()


def test_junk_is_named_once_and_ignored(running):
    node = running[1]
    with socket.create_connection(("127.0.0.1", node.port)) as browser:
        browser.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        node.process.wait_for("does not speak raa's protocol")
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        for junk in [b"", b"hello", b"\xdd\xff\xff\xff\xff", b"\x91" * 100_000] * 50:
            dealer.send(junk)
        dealer.send_multipart([b"two", b"frames"])
        dealer.send(msgpack.packb({"v": 99, "type": "DESCRIBE"}))
        dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE", "from_a_later_release": [1, 2]}))
        assert msgpack.unpackb(dealer.recv())["address"] == node.address
    node.process.wait_for("speaks protocol version 99, and this node version 1")
    assert node.process.err.count("ignored junk from 127.0.0.1") == 1


def test_a_node_of_another_version_is_refused_in_the_log_and_in_status(lab):
    node, _ = lab.group(2, "--insecure", start=False)
    node.start().process.wait_for("listens on")
    captured = [path.read_bytes() for path in (ROOT / "tests/samples/node-messages-1").iterdir()]
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        for message in captured * 50:
            dealer.send(message)
        dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}))
        assert dealer.recv()
    refusal = "it speaks protocol version 1, and this node version 2; run one release of raa on every host"
    assert refusal in node.client("status").err
    node.process.wait_for(refusal)
    assert node.process.err.count(refusal) == 1 and "junk" not in node.process.err


@pytest.mark.parametrize("options, advice", [(["--insecure"], "does not speak raa's protocol"),
                                             ([], "check the port")])
def test_a_peer_address_with_the_port_for_events(lab, options, advice):
    a, b = lab.group(2, *options, start=False)
    a.peers, b.peers = [], [a.port + 1000]
    a.start()
    b.start().process.wait_for(f"cannot talk to localhost:{a.port + 1000}: .*{advice}")


def test_how_much_a_node_tells(lab):
    loop, verbose, quiet, serve = group = lab.group(4, loop=True, start=False)
    loop.options += BRISK
    verbose.options += [*BRISK, "-v", "--name", "two\033[2J"]
    quiet.options += [*BRISK, "-q"]
    serve.loop = False
    serve.options += ["--ephemeral"]
    group.start().wait_ready()
    assert serve.client("lock", "demo", "true").code == 0
    keeps_going([loop, verbose])
    verbose.process.wait_for("(defers|answers) the request of")
    assert group.stop() == [0] * 4
    assert "sends REQUEST" in verbose.process.out and "sends" not in loop.process.out
    assert "\033" not in verbose.process.out + loop.process.out
    assert quiet.process.out == ""
    assert "the secret" in serve.process.out and "joins" in serve.process.out
    assert "enters" not in serve.process.out


def test_events_are_logged_in_order_by_the_nodes_own_clock(lab):
    node, = lab.group(1, "--clock-offset=-1h", loop=True, start=False)
    now = datetime.now(timezone.utc)
    node.start(env={"TZ": "UTC"}).process.wait_for("enters demo")
    assert node.stop() == 0
    order = "listens.*complete.*starts.*joins.*enters.*stopping.*BYE"
    assert re.search(order, node.process.out, re.DOTALL)
    assert re.search("joins the group.*ready to grant", node.process.out, re.DOTALL)
    minutes = {f"{now + timedelta(hours=-1, minutes=later):%H:%M}" for later in (0, 1)}
    assert {line[:5] for line in node.process.out.splitlines()} <= minutes


@pytest.mark.parametrize("reader", ["stalled", "gone"])
def test_output_that_nobody_reads_holds_nothing_up(lab, reader):
    node, = lab.group(1, "--hold", 0, "--rest", 0, loop=True, start=False)
    read_end, write_end = os.pipe()
    with open(read_end) as pipe:
        node.start(stdout=write_end, stderr=subprocess.STDOUT).wait_ready()
        os.close(write_end)
        if reader == "gone":
            pipe.close()
        wait_until(lambda: node.status()["entries"] > 6000, "more lines than a pipe and the node hold", 120)
        if reader == "stalled":
            assert any("lines dropped" in line for line in itertools.islice(pipe, 100_000))
        assert node.stop() == 0
