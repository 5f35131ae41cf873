"""raa and its peers on loopback, with their files in memory."""
import json
import os
import pty
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, cast

from rounds import Argv, BenchError

BUILD = Path(os.environ.get("RAA_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve()
RAA = BUILD / "raa"
CLIENT = BUILD / "raa_bench_client"
PEER_CLIENT = BUILD / "raa_bench_peer"

# Below the ephemeral range, and from a different place in each run.
PORTS = (11000 + (os.getpid() * 37 + offset) % 1000 for offset in range(1000))


def free_port() -> int:
    for port in PORTS:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue
    raise BenchError("no port from 11000 to 11999 is free")


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise BenchError(f"{name} is missing; `./launch.sh bench` installs it")


def succeeds(*argv: object) -> bool:
    return subprocess.run([str(word) for word in argv], capture_output=True, timeout=120).returncode == 0


def answers(port: int, question: bytes, answer: bytes) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", port), 5) as connection:
            connection.sendall(question)
            return answer in connection.recv(4096)
    except OSError:
        return False


class Servers(ExitStack):
    """Ends all that it started."""

    def __init__(self) -> None:
        super().__init__()
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="raa-bench-", dir="/dev/shm")))
        self.log = self.enter_context(open(self.dir / "log", "ab"))
        self.started: list[subprocess.Popen[bytes]] = []

    def start(self, *argv: object, **popen: Any) -> "subprocess.Popen[bytes]":
        how: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": self.log, "stderr": self.log, **popen}
        process = self.enter_context(subprocess.Popen([str(word) for word in argv], cwd=self.dir, **how))
        self.callback(process.kill)
        self.started.append(process)
        return process

    def start_again(self, process: "subprocess.Popen[bytes]") -> None:
        self.start(*cast(list[str], process.args))

    def wait_until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + 90
        while not condition():
            if time.monotonic() > deadline:
                raise BenchError(f"{what} did not start:\n{(self.dir / 'log').read_text()[-2000:]}")
            time.sleep(0.1)

    def redis(self) -> int:
        port = free_port()
        self.start(program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "")
        self.wait_until(lambda: answers(port, b"PING\r\n", b"PONG"), "Redis")
        return port

    def zookeeper(self) -> list[int]:
        ports = [free_port() for _ in range(3)]
        ensemble = [f"server.{number}=127.0.0.1:{free_port()}:{free_port()}" for number in range(1, 4)]
        for number, port in enumerate(ports, 1):
            home = self.dir / f"zookeeper{number}"
            home.mkdir()
            (home / "myid").write_text(str(number))
            (home / "zoo.cfg").write_text("\n".join([
                "tickTime=2000", "initLimit=20", "syncLimit=10", f"dataDir={home}", f"clientPort={port}",
                "clientPortAddress=127.0.0.1", "admin.enableServer=false", "forceSync=no", "skipACL=yes",
                "preAllocSize=4096", *ensemble]))
            self.start(program("java"), "-Xms256m", "-Xmx256m", "-XX:+UseSerialGC", "-cp",
                       "/usr/share/java/zookeeper.jar", "org.apache.zookeeper.server.quorum.QuorumPeerMain",
                       home / "zoo.cfg")
        for port in ports:
            self.wait_for_zookeeper(port)
        return ports

    def wait_for_zookeeper(self, port: int | str) -> None:
        self.wait_until(lambda: answers(int(port), b"srvr", b"Zookeeper version"), "ZooKeeper")

    def etcd(self) -> list[str]:
        urls = [[f"http://127.0.0.1:{free_port()}" for _ in range(2)] for _ in range(3)]
        cluster = ",".join(f"etcd{number}={peer}" for number, (_, peer) in enumerate(urls))
        for number, (client, peer) in enumerate(urls):
            self.start(program("etcd"), "--name", f"etcd{number}", "--initial-cluster", cluster,
                       "--listen-client-urls", client, "--advertise-client-urls", client,
                       "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)
        for client, _ in urls:
            self.wait_for_etcd(client)
        return [client for client, _ in urls]

    def wait_for_etcd(self, url: str) -> None:
        self.wait_until(lambda: succeeds(program("etcdctl"), "--endpoints", url, "endpoint", "health"),
                        "etcd")


@dataclass
class Host:
    ip: str
    prefix: Argv  # runs a command there


class Group:
    """`raa serve` as an operator runs it, with state directories."""

    def __init__(self, servers: Servers, size: int, *options: object, hosts: Sequence[Host] = (),
                 metrics: bool = False) -> None:
        self.servers = servers
        self.ports = sorted(free_port() for _ in range(size))
        self.sockets = [servers.dir / f"{port}.sock" for port in self.ports]
        hosts = hosts or [Host("localhost", [])] * size
        addresses = [f"{host.ip}:{port}" for host, port in zip(hosts, self.ports)]
        self.metrics = {address: free_port() for address in addresses if metrics}
        # A smaller history than the default, since /dev/shm may have only 64 MiB for all the groups.
        self.nodes = [servers.start(*host.prefix, RAA, "serve", "-l", address, "-n", size, "--events", 0,
                                    "--socket", path, "--state-dir", f"{path.stem}.state",
                                    "--history-size", "1M", *options, *addresses,
                                    *(["--metrics", self.metrics[address]] if metrics else []))
                      for host, address, path in zip(hosts, addresses, self.sockets)]

    def wait_ready(self) -> None:
        for path in self.sockets:
            self.servers.wait_until(lambda: succeeds(RAA, "status", "--wait", "5s", "--node", path), "raa")

    def lease_seconds(self) -> float:
        status = json.loads(subprocess.check_output([RAA, "status", "--json", "--node", self.sockets[0]]))
        return float(status["lease_us"]) / 1e6

    def client(self, node: int) -> Argv:
        return [CLIENT, "lock", self.sockets[node]]

    def clients(self, count: int) -> list[Argv]:
        """From the last node down, so that a lone client is not beside the central coordinator."""
        return [self.client(-1 - index % len(self.sockets)) for index in range(count)]

    def messages(self) -> int:
        texts = (subprocess.check_output([RAA, "status", "--json", "--node", path]) for path in self.sockets)
        return sum(sum(json.loads(text)["messages"].values()) for text in texts)

    def watch(self) -> "subprocess.Popen[bytes]":
        """Attaches the dashboard, on a terminal that nobody looks at."""
        screen, terminal = pty.openpty()
        monitor = self.servers.start(BUILD / "raa-monitor", self.ports[0], stdin=terminal, stdout=terminal,
                                     env=os.environ | {"TERM": "xterm", "LINES": "24", "COLUMNS": "80"})
        self.servers.start("cat", stdin=screen, stdout=subprocess.DEVNULL)
        os.close(screen)
        os.close(terminal)
        return monitor

    def scrape(self) -> list[str]:
        pages = []
        for port in self.metrics.values():
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                connection.request("GET", "/metrics")
                pages.append(connection.getresponse().read().decode())
        return pages

    def keep_scraping(self) -> None:
        """Once a second, which is more often than Prometheus does."""
        def loop() -> None:
            while not done.wait(1):
                self.scrape()

        done = threading.Event()
        thread = threading.Thread(target=loop)
        thread.start()
        self.servers.callback(thread.join)
        self.servers.callback(done.set)

    def cpu_seconds(self) -> list[float]:
        """Of each node, with all its threads."""
        threads = (Path(f"/proc/{node.pid}/task").glob("*/schedstat") for node in self.nodes)
        return [sum(int(path.read_text().split()[0]) for path in paths) / 1e9 for paths in threads]

    def resident_bytes(self) -> list[int]:
        pages = (int(Path(f"/proc/{node.pid}/statm").read_text().split()[1]) for node in self.nodes)
        return [count * os.sysconf("SC_PAGESIZE") for count in pages]
