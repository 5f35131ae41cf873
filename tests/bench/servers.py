"""Builds of raa and their groups, with their files in memory unless a row says otherwise."""
import json
import os
import pty
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import dropwhile
from pathlib import Path
from typing import Any, cast

from rounds import Argv, BenchError

# Has the benchmark's own programs.
TOOLS = Path(os.environ.get("RAA_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve()
CLIENT = TOOLS / "raa_bench_client"
OTHER = " [other]"  # after the names of what --against measures
STARTED = time.monotonic()

# Below the ephemeral range, and from a different place in each run.
PORTS = (11000 + (os.getpid() * 37 + offset) % 1000 for offset in range(1000))


def say(text: str) -> None:
    print(f"bench: {time.monotonic() - STARTED:3.0f} s: {text}", file=sys.stderr, flush=True)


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


class Servers(ExitStack):
    """Ends all that it started."""

    def __init__(self, place: Path = Path("/dev/shm")) -> None:
        super().__init__()
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="raa-bench-", dir=place)))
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

    def last_output(self) -> str:
        return (self.dir / "log").read_text(errors="replace")[-2000:]

    def wait_until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + 90
        while not condition():
            if time.monotonic() > deadline:
                raise BenchError(f"{what} did not start:\n{self.last_output()}")
            time.sleep(0.1)


@dataclass(frozen=True)
class Host:
    ip: str
    keeper: int | None = None  # a process in its network namespace

    @property
    def prefix(self) -> Argv:
        """Runs a command there."""
        return ["nsenter", "--target", self.keeper, "--net"] if self.keeper else []


LOOPBACK = Host("127.0.0.1")


class Build:
    """A directory with a raa to measure, which may be older than the benchmark."""
    NEEDS = {"history": "--history-size", "remote": "--clients", "fleet": "--clients", "crowd": "--clients",
             "busy": "--clients", "far": "--patience", "default secret": "--ephemeral",
             "http": "--http"}

    def __init__(self, directory: Path, tag: str = "") -> None:
        self.dir, self.tag = directory.resolve(), tag
        self.raa = self.dir / "raa"
        for name in ("raa", "libraa-client.so.1"):
            if not (self.dir / name).is_file():
                raise BenchError(f"{self.dir} has no {name}; build raa, raa-monitor and raa_client there")
        # A built raa names its node's program in full, so a copy would measure the original's.
        cache = self.dir / "CMakeCache.txt"
        made_in = cache.exists() and re.search(r"CMAKE_CACHEFILE_DIR:\w+=(.*)", cache.read_text())
        if made_in and Path(made_in[1]).resolve() != self.dir:
            raise BenchError(f"{self.dir} is a copy, and would run the node of {made_in[1]}; build it anew")
        self.library: Argv = ["env", f"LD_LIBRARY_PATH={self.dir}"]  # runs a client with its library
        self._help = subprocess.check_output([self.raa, "serve", "--help"], text=True)

    def can_run(self, row: str) -> bool:
        return self.NEEDS.get(row, "") in self._help


class Keys:
    """A group's secret, and keys for its remote clients. Give `options` to the nodes."""

    def __init__(self, servers: Servers, build: Build, count: int = 1) -> None:
        self.secret, listed = servers.dir / "secret", servers.dir / "clients"
        self.options: Argv = ["--secret-file", self.secret, "--clients", listed]
        self.files = [servers.dir / f"client{number}.key" for number in range(count)]
        subprocess.check_output([build.raa, "keygen", self.secret], stderr=servers.log)
        if build.can_run("remote"):
            listed.write_bytes(b"".join(
                subprocess.check_output([build.raa, "keygen", "--client", path.stem, "--secret-file",
                                         self.secret, path], stderr=servers.log) for path in self.files))


class Group:
    """`raa serve` as an operator runs it, with state directories."""

    def __init__(self, servers: Servers, build: Build, size: int, *options: object,
                 hosts: Sequence[Host] = (), metrics: bool = False, http: Sequence[int] = ()) -> None:
        self.servers, self.build = servers, build
        self.ports = sorted(free_port() for _ in range(size))
        self.sockets = [servers.dir / f"{port}.sock" for port in self.ports]
        hosts = hosts or [LOOPBACK] * size
        self.addresses = [f"{host.ip}:{port}" for host, port in zip(hosts, self.ports)]
        self.metrics = {address: free_port() for address in self.addresses if metrics}
        # Smaller than the default, since /dev/shm may have only 64 MiB for all the groups.
        history = ["--history-size", "1M"] if build.can_run("history") else []
        # The peers that it is compared with encrypt nothing, and a row of its own has the cost of the secret.
        plain = [] if "--secret-file" in options else ["--insecure"]
        self.nodes = [servers.start(*host.prefix, build.raa, "serve", "-l", address, "-n", size,
                                    "--events", 0, "--socket", path, "--state-dir", f"{path.stem}.state",
                                    *history, *plain, *options, *self.addresses,
                                    *(["--metrics", self.metrics[address]] if metrics else []),
                                    *(["--http", http[self.sockets.index(path)]] if http else []))
                      for host, address, path in zip(hosts, self.addresses, self.sockets)]
        servers.callback(self.kill)  # all at once, as a large group's survivors would take the cores

    def kill(self) -> None:
        for node in self.nodes:
            node.kill()

    def _is_ready(self, path: Path) -> bool:
        return succeeds(self.build.raa, "status", "--wait", "5s", "--node", path)

    def is_ready(self) -> bool:
        return all(map(self._is_ready, self.sockets))

    def wait_ready(self) -> None:
        def all_have_been() -> bool:
            waiting[:] = dropwhile(self._is_ready, waiting)
            return not waiting

        waiting = list(self.sockets)
        self.servers.wait_until(all_have_been, "raa")

    def _status(self, path: Path) -> Any:
        return json.loads(subprocess.check_output([self.build.raa, "status", "--json", "--node", path]))

    def lease_seconds(self) -> float:
        return float(self._status(self.sockets[0])["lease_us"]) / 1e6

    def client(self, node: int, name: str = "bench") -> Argv:
        return [*self.build.library, CLIENT, "lock", self.sockets[node], name]

    def remote_clients(self, keys: Keys, hosts: Sequence[Host]) -> list[Argv]:
        """One on each of those hosts, and each at a node of its own."""
        return [[*host.prefix, *self.build.library, f"RAA_KEY_FILE={keys.files[0]}", CLIENT, "lock", address,
                 "bench"] for host, address in zip(hosts, self.addresses)]

    def clients(self, count: int) -> list[Argv]:
        """From the last node down, so that a lone client is not beside the central coordinator."""
        return [self.client(-1 - index % len(self.sockets)) for index in range(count)]

    def messages(self) -> int:
        return sum(sum(self._status(path)["messages"].values()) for path in self.sockets)

    def watch(self) -> "subprocess.Popen[bytes]":
        """Attaches the dashboard, on a terminal that nobody looks at."""
        screen, terminal = pty.openpty()
        plain = ["--insecure"] if self.build.can_run("default secret") else []
        monitor = self.servers.start(self.build.dir / "raa-monitor", *plain, self.addresses[0],
                                     stdin=terminal, stdout=terminal,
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

    def _cpu_seconds(self) -> list[float]:
        threads = (Path(f"/proc/{node.pid}/task").glob("*/schedstat") for node in self.nodes)
        return [sum(int(path.read_text().split()[0]) for path in paths) / 1e9 for paths in threads]

    def cores_used(self, seconds: float) -> list[float]:
        """By each node, with all its threads, in the next `seconds`."""
        started, before = time.monotonic(), self._cpu_seconds()
        time.sleep(seconds)
        passed = time.monotonic() - started
        return [(after - earlier) / passed for earlier, after in zip(before, self._cpu_seconds())]

    def resident_bytes(self) -> list[int]:
        pages = (int(Path(f"/proc/{node.pid}/statm").read_text().split()[1]) for node in self.nodes)
        return [count * os.sysconf("SC_PAGESIZE") for count in pages]
