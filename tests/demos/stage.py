"""What every demo needs: free ports, nodes, a monitor, and no process left behind."""
import asyncio
import contextlib
import json
import os
import shutil
import socket
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Coroutine

BUILD = Path(os.environ.get("RAA_BUILD", Path(__file__).resolve().parents[2] / "build"))
USAGE, UNAVAILABLE = 64, 69
EVENTS = 1000  # a node publishes on its port plus this

Script = Coroutine[None, None, None]


class Failure(Exception):
    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


@dataclass
class Options:
    nodes: int
    algorithm: str | None
    duration: float | None
    files: dict[str, Path]  # for the monitor's --html, --record and --shiviz
    telling: list[str]  # its -v and --explain
    port: int
    slots: int
    hold: float | None
    rest: float | None
    delay: float
    jitter: float
    min_delay: float | None

    @property
    def slowest(self) -> float:
        return self.delay + self.jitter


@dataclass
class Node:
    name: str
    port: int
    words: list[str]
    process: Process | None = None


def exactly(seconds: float) -> str:
    return f"{round(seconds * 1e6)}us"


def spoken(seconds: float) -> str:
    return f"{seconds * 1000:g} ms" if 0 < seconds < 1 else f"{seconds:g} s"


def claim(port: int) -> socket.socket | None:
    """If the port is free, a socket that keeps other demos and tests off it while it is open."""
    marker = socket.socket(socket.AF_UNIX)
    try:
        marker.bind(f"\0raa-port-{port}")
        for needed in (port, port + EVENTS):
            socket.create_server(("127.0.0.1", needed)).close()
        return marker
    except OSError:
        marker.close()
        return None


async def end(process: Process) -> int:
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
        with contextlib.suppress(asyncio.TimeoutError):
            return await asyncio.wait_for(process.wait(), 60)
        process.kill()
    return await process.wait()


class Stage:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.interrupted = asyncio.Event()
        self.dashboard = sys.stdin.isatty() and sys.stdout.isatty() and not options.telling
        self.watching = False
        self._processes: list[Process] = []
        self._claims: dict[int, socket.socket] = {}
        self._unsaid: list[str] | None = None  # while the dashboard has the screen

    async def __aenter__(self) -> "Stage":
        self.dir = Path(tempfile.mkdtemp(prefix="raa-demo-"))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.clear()
        shutil.rmtree(self.dir)

    async def clear(self) -> None:
        await asyncio.gather(*map(end, self._processes))

    def say(self, text: str) -> None:
        if self._unsaid is None:
            print(text, flush=True)
        else:
            self._unsaid.append(text)

    async def spawn(self, program: str, *words: object, out: int | IO[bytes] | None,
                    err: int | IO[bytes] | None, foreground: bool = False) -> Process:
        # Ctrl-C must not reach the nodes, as the monitor needs them to finish its verdict. They still end if
        # this process is killed outright.
        process = await asyncio.create_subprocess_exec(
            "setpriv", "--pdeathsig", "TERM", BUILD / program, *map(str, words),
            stdin=None if foreground else DEVNULL, stdout=out, stderr=err, start_new_session=not foreground,
            env=self._environment())
        self._processes = [each for each in self._processes if each.returncode is None] + [process]
        return process

    def _environment(self) -> dict[str, str]:
        """The demo has its own options, and a secret and state directories that go when it ends."""
        kept = {name: value for name, value in os.environ.items()
                if not name.startswith("RAA_") or name.startswith("RAA_TEST_")}
        return kept | {"XDG_STATE_HOME": str(self.dir)}

    async def raa(self, *words: object, node: Node | None = None, accept: tuple[int, ...] = (0,)) -> str:
        """Runs a client command, and returns what it printed."""
        where = ["--node", node.port] if node else []
        depth = 2 if words[0] in ("eventcount", "checkpoint") else 1
        process = await self.spawn("raa", *words[:depth], *where, *words[depth:], out=PIPE, err=PIPE)
        out, err = await process.communicate()
        if (code := await process.wait()) not in accept:
            raise Failure(code, (err or out).decode().strip())
        return out.decode()

    async def status(self, node: Node) -> Any:
        """Empty while the node has not started."""
        return json.loads(await self.raa("status", "--json", node=node, accept=(0, UNAVAILABLE)) or "{}")

    @property
    def lease(self) -> float:
        """Short, since a new group waits one out; but a large group's heartbeats must fit on one machine."""
        return max(1, self.options.nodes / 6, 8 * self.options.slowest)

    def paced(self, seconds: float) -> float:
        """At least long enough for a dozen messages, one after another."""
        return max(seconds, 12 * self.options.slowest)

    def times(self, hold: float, rest: float) -> tuple[float, float]:
        """A demo's own, unless --hold or --rest was given."""
        given = self.options
        return hold if given.hold is None else given.hold, rest if given.rest is None else given.rest

    def loop(self, hold: float, rest: float) -> list[str]:
        hold, rest = self.times(hold, rest)
        return ["--hold", exactly(hold), "--rest", exactly(rest)]

    def cast(self, *words: object, serve: bool = False, algorithm: str | None = None,
             lease: float | None = None, named: bool = True) -> list[Node]:
        """The nodes of a new group, not yet started."""
        size = self.options.nodes
        ports: list[int] = []
        for port in range(max(self._claims, default=self.options.port - 1) + 1, self.options.port + EVENTS):
            if len(ports) < size and (marker := claim(port)):
                self._claims[port] = marker
                ports.append(port)
        if len(ports) < size:
            raise Failure(UNAVAILABLE, f"too few ports from {self.options.port} are free; try another --port")
        common = ["-n", size, "-a", algorithm or self.options.algorithm or "ricart-agrawala", "-q",
                  "--lease", f"{lease or self.lease:.1f}", "--group", f"demo-{os.getpid()}", *words,
                  "--delay", exactly(self.options.delay), "--jitter", exactly(self.options.jitter),
                  *(f"localhost:{port}" for port in ports)]
        nodes = []
        for member, port in enumerate(ports):
            name = f"P{member}" if named else f"localhost:{port}"
            line = [*["serve"] * serve, "-l", port, "--name", name, *common]
            nodes.append(Node(name, port, list(map(str, line))))
        return nodes

    async def start(self, *nodes: Node) -> None:
        for node in nodes:
            with open(self.dir / f"{node.port}.log", "wb") as log:
                node.process = await self.spawn("raa", *node.words, out=log, err=log)

    async def ready(self, *nodes: Node) -> None:
        deadline = asyncio.get_running_loop().time() + 60 + 6 * self.lease
        for node in nodes:
            while not (await self.status(node)).get("ready"):
                for each in nodes:
                    if each.process and each.process.returncode is not None:
                        log = (self.dir / f"{each.port}.log").read_text().strip()
                        raise Failure(each.process.returncode, f"{each.name} did not start: {log}")
                if asyncio.get_running_loop().time() > deadline:
                    raise Failure(UNAVAILABLE, f"{node.name} was not ready in time; try fewer nodes")
                await asyncio.sleep(0.1)

    async def watch(self, nodes: list[Node], script: Script, *words: object, into: Path | None = None,
                    suffix: str = "") -> int:
        """Plays the script under the monitor until either ends, or Ctrl-C. Returns the monitor's exit code.

        The monitor has the screen, unless its output goes `into` a file. The names of the user's files get
        the `suffix`.
        """
        dashboard = self.dashboard and not into
        addresses = [f"localhost:{node.port}" for node in nodes]
        outputs = [f"--{option}={path.with_stem(path.stem + suffix)}"
                   for option, path in self.options.files.items()]
        telling = self.options.telling
        with contextlib.ExitStack() as files:
            out = files.enter_context(open(into, "wb")) if into else None
            monitor = await self.spawn("raa-monitor", *words, *outputs, *([] if into else telling),
                                       *addresses, out=out, err=None, foreground=dashboard)
        # With the first one writing to a file, a second does the telling.
        monitors = [monitor]
        if into and telling:
            monitors.append(await self.spawn("raa-monitor", *telling, *addresses, out=None, err=None))
        self.watching = True
        self._unsaid = [] if dashboard else None
        playing = asyncio.create_task(script)
        tasks = [playing, asyncio.create_task(monitor.wait()), asyncio.create_task(self.interrupted.wait())]
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        codes: list[int] = await asyncio.gather(*map(end, monitors))
        code = codes[0]
        self.watching = False
        unsaid, self._unsaid = self._unsaid or [], None
        for text in unsaid:
            self.say(text)
        if playing in done:
            playing.result()
        return code if code >= 0 else 128 - code

    async def run_for(self, seconds: float | None, *scripts: Script) -> None:
        """Plays the scripts for --duration, or else for `seconds`; None is until stopped."""
        tasks = [asyncio.create_task(script) for script in scripts]
        forever = asyncio.get_running_loop().create_future()
        try:
            failed, _ = await asyncio.wait([forever, *tasks], timeout=self.options.duration or seconds,
                                           return_when=asyncio.FIRST_EXCEPTION)
            for ended in failed:
                ended.result()
        finally:
            for task in tasks:
                task.cancel()

    def unless_watched(self, seconds: float) -> float | None:
        """A dashboard stays until its viewer quits."""
        return None if self.dashboard else self.paced(seconds)
