"""raa-monitor with large nodes, overloaded nodes, stuck readers and idle scrapers."""
import contextlib
import fcntl
import json
import re
import select
import socket
import subprocess
import threading
import urllib.request
from pathlib import Path

import msgpack
import pytest
import zmq

from harness import MONITOR, PATIENCE, wait_until
from harness.wire import Connection, zmq_socket

MIB = 1 << 20


def metric(port, name, host="127.0.0.1", timeout=PATIENCE):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), opener.open(f"http://{host}:{port}/metrics", timeout=timeout) as page:
        return float(re.search(rf"^{name} (\S+)$", page.read().decode(), re.MULTILINE)[1])


@contextlib.contextmanager
def hold(node, names):
    """Takes the locks, and keeps renewing them."""
    connection = Connection(node)
    done = threading.Event()

    def renew():
        while not done.wait(0.3):
            connection.send(type="renew", id=len(names) + 1)

    thread = threading.Thread(target=renew)
    thread.start()
    try:
        replies = (it["type"] for it in iter(connection.receive, None) if it["type"] != "renewed")
        for first in range(0, len(names), 100):
            some = names[first:first + 100]
            for id, name in enumerate(some, first + 1):
                connection.send(type="acquire", id=id, lock=name, mode="exclusive")
            assert all(next(replies) == "granted" for _ in some)
        yield
    finally:
        done.set()
        thread.join()
        connection.close()


def test_it_attaches_to_a_node_with_16000_holds(lab):
    node, = lab.group(1, "-q", lease="5s")
    names = [f"{number:0200}" for number in range(16_000)]
    with hold(node, names[:8000]), hold(node, names[8000:]):
        monitor = lab.run(MONITOR, "--entries", len(names), node.address)
    assert monitor.code == 0 and monitor.out.endswith("verdict: clean (16000 entries, 0 missed)\n")
    assert re.findall(r"enters (\S+)", monitor.out) == names


def test_a_question_with_no_page_gets_the_whole_snapshot(lab):
    node, = lab.group(1, "--insecure", "-q", lease="2s")
    with hold(node, list(map(str, range(600)))), zmq_socket(zmq.DEALER, node.port) as asker:
        def snapshot(**page):
            asker.send(msgpack.packb({"v": 1, "type": "DESCRIBE"} | page))
            return msgpack.unpackb(asker.recv())["snapshot"]

        whole, first = snapshot(), snapshot(after=0)
        second = snapshot(after=first["open"][-1]["seq"])
    assert len(whole["open"]) == 1200 and "page" not in whole
    assert (first["page"]["more"], second["page"]["more"]) == (True, False)
    assert first["open"] + second["open"] == whole["open"]


def test_a_node_that_connects_and_never_answers_is_not_called_absent(lab):
    port = lab.port()
    with zmq.Context() as context, context.socket(zmq.ROUTER) as mute:
        mute.linger = 0
        mute.bind(f"tcp://127.0.0.1:{port}")
        monitor = lab.monitor("--insecure", port)
        assert mute.poll(PATIENCE * 1000)
        monitor.wait_for("waiting for a node")
        assert monitor.stop() == 69
    assert "it accepts connections" in monitor.err and "start one" not in monitor.err


@contextlib.contextmanager
def overloaded_port(port, target, hang_ups):
    """Relays to `target`, after hanging up on the first callers, as a node short of descriptors does."""
    done = threading.Event()

    def relay():
        other_end, callers = {}, 0
        while not done.is_set():
            for ready in select.select([listener, *other_end], [], [], 0.05)[0]:
                if ready is listener:
                    caller, _ = listener.accept()
                    if (callers := callers + 1) <= hang_ups:
                        caller.close()
                        continue
                    other_end[caller] = socket.create_connection(("127.0.0.1", target))
                    other_end[other_end[caller]] = caller
                elif ready in other_end:
                    with contextlib.suppress(OSError):
                        if data := ready.recv(65536):
                            other_end[ready].sendall(data)
                            continue
                    del other_end[other_end.pop(ready)]

    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=relay)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def test_a_few_hang_ups_are_not_taken_for_a_secret(lab):
    node, = lab.group(1, "--hold", "20ms", "--rest", "20ms", loop=True)
    with overloaded_port(port := lab.port(), node.port, hang_ups=4):
        monitor = lab.run(MONITOR, "--entries", 2, port)
    assert monitor.code == 0 and "secret" not in monitor.err


def stuck_monitor(lab, node, port):
    """Its stdout is a pipe of one page, which nobody reads."""
    monitor = lab.monitor("--json", "--metrics", port, node.address, stdout=subprocess.PIPE)
    fcntl.fcntl(monitor.popen.stdout, fcntl.F_SETPIPE_SZ, 4096)
    wait_until(lambda: metric(port, "raa_members_up") == 1)
    return monitor


def test_a_stuck_reader_freezes_no_metrics_and_is_reported(lab):
    node, = lab.group(1, "-q", lease="2s")
    monitor = stuck_monitor(lab, node, port := lab.port())
    with hold(node, list(map(str, range(300)))):
        wait_until(lambda: metric(port, "raa_entries_total") == 300)
        assert monitor.stop() == 74
    assert "stdout was not being read; verdict: clean (300 entries" in monitor.err


def test_a_reader_that_comes_back_is_told_what_was_dropped(lab):
    node, = lab.group(1, "-q", lease="2s")
    monitor = stuck_monitor(lab, node, port := lab.port())
    # Each name takes 1,500 bytes as JSON.
    names = [f"{number:\x01>250}" for number in range(3000)]
    with hold(node, names[:10]):
        # The write that blocks must be a small one, since only what waits behind it counts towards the limit.
        wait_until(lambda: metric(port, "raa_entries_total") == 10)
        with hold(node, names[10:]):
            wait_until(lambda: metric(port, "raa_entries_total") == 3000)
            monitor.wait_for("dropping lines")
            monitor.popen.terminate()
            lines = list(map(json.loads, monitor.popen.stdout))
    assert monitor.wait() == 74
    dropped, = (it["lines"] for it in lines if it["event"] == "dropped")
    assert lines[-1]["entries"] == 3000
    assert len(lines) - 2 + dropped == lines[-1]["events"]


def test_a_stopped_terminal_freezes_no_metrics(lab):
    node, = lab.group(1, "--hold", "20ms", "--rest", 0, loop=True)
    pane = lab.pane(MONITOR, "--metrics", port := lab.port(), node.address)
    pane.wait_for("enters demo")
    pane.keys("C-s")
    before = metric(port, "raa_entries_total")
    wait_until(lambda: metric(port, "raa_entries_total") > before + 50)


def test_idle_connections_do_not_block_the_metrics(lab):
    lab.monitor("--metrics", port := lab.port(), lab.port())
    wait_until(lambda: metric(port, "raa_members") == 0)
    with contextlib.ExitStack() as idle:
        for _ in range(100):
            idle.enter_context(socket.create_connection(("127.0.0.1", port), timeout=PATIENCE))
        assert metric(port, "raa_members") == 0


def test_metrics_on_an_ipv6_address(lab):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    monitor = lab.monitor("--metrics", f"[::1]:{(port := lab.port())}", lab.port())
    wait_until(lambda: not monitor.running or metric(port, "raa_members", "[::1]") == 0)
    assert monitor.running


def peak_bytes(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024


def test_a_message_of_nils_costs_little_more_than_its_size(lab):
    nils = {"v": 1, "type": "DESCRIBE", "padding": [[None] * 65_000] * 128}
    node, = lab.group(1, "--insecure")
    before = peak_bytes(node.process)
    with zmq_socket(zmq.DEALER, node.port) as dealer:
        dealer.send(msgpack.packb(nils))
        dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}))
        assert dealer.recv()
    assert peak_bytes(node.process) - before < 64 * MIB
    node.process.wait_for("ignored junk .*more than 524288 values")
