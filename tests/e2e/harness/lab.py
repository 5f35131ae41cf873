"""Everything that a test starts, so that all of it is ended afterwards."""
import collections
import contextlib
import itertools
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import psutil

from . import ports
from .group import Group, Node
from .network import Network
from .pane import Pane
from .process import BUILD, MONITOR, PATIENCE, Process, alive, wait_until

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|:\d+: runtime error: ")


class Lab:
    def __init__(self):
        # Not pytest's tmp_path, which can be too long for a Unix socket.
        self.dir = Path(tempfile.mkdtemp(prefix="raa-", dir="/tmp"))
        self._logs = self.dir / "logs"
        self._logs.mkdir()
        self._numbers = itertools.count()
        self._claims = []
        self._directories = [self.dir]
        self._processes = []
        # Python's readline exports LINES and COLUMNS, which ncurses puts before a terminal's own size.
        self.env = {name: value for name, value in os.environ.items()
                    if name not in ("RAA_NODE", "RAA_SECRET_FILE", "RAA_KEY_FILE", "NO_COLOR", "TMUX",
                                    "LINES", "COLUMNS")}
        # RAA_TEST_LAB marks descendants, so that they are found after their parents have died.
        self.env |= {"RAA_TEST_LAB": str(self.dir), "RAA_BUILD": str(BUILD), "LC_ALL": "C.UTF-8",
                     "PATH": f"{BUILD}:{os.environ['PATH']}", "XDG_STATE_HOME": str(self.dir / "xdg")}
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            self.env[name] = f"{os.environ.get(name, '')}:log_path={self._logs}/sanitizer"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            wait_until(self._kill_all, "the test's processes to die")
            reports = self.sanitizer_reports()
            assert not reports, "a sanitizer reported:\n" + "\n".join(reports)
        finally:
            for claim in self._claims:
                claim.close()
            for directory in self._directories:
                shutil.rmtree(directory, ignore_errors=True)

    def port(self):
        """A free port. So is the one 1000 above it, for a node's events."""
        port, claim = ports.reserve()
        self._claims.append(claim)
        return port

    def fresh_path(self, suffix):
        return self._logs / f"{next(self._numbers)}.{suffix}"

    def tmpfs_dir(self):
        """For the state of a node that is to sync thousands of times, which would take long on a disk."""
        self._directories.append(Path(tempfile.mkdtemp(prefix="raa-", dir="/dev/shm")))
        return self._directories[-1]

    def start(self, *argv, env=None, host=None, input=None, **popen):
        """Starts a program in `dir`, with `raa` on its PATH.

        `env` adds variables, or with None removes them. `input` is text or bytes for stdin. Other keywords
        go to subprocess.Popen.
        """
        wanted = self.env | (env or {})
        variables = {name: str(value) for name, value in wanted.items() if value is not None}
        with contextlib.ExitStack() as files:
            if input is not None:
                path = self.fresh_path("in")
                path.write_bytes(input.encode() if isinstance(input, str) else input)
                popen["stdin"] = files.enter_context(open(path, "rb"))
            process = Process([*(host.prefix if host else []), *argv], self.fresh_path("log"),
                              env=variables, **({"cwd": self.dir} | popen))
        self._processes.append(process)
        return process

    def run(self, *argv, timeout=PATIENCE, check=False, **how):
        """As start(), and waits for its end."""
        __tracebackhide__ = True
        process = self.start(*argv, **how)
        process.wait(timeout)
        assert not check or process.code == 0, f"{process.argv} ended with {process.code}: {process.err}"
        return process

    def group(self, size=3, *options, loop=False, lease="1s", state=False, hosts=None, start=True):
        """A ready group of `raa serve`, or with `loop` of nodes that loop.

        `options` go to every node. On `hosts` they must include --insecure or --secret-file. With `state`
        each node is given its `state_dir`; otherwise `raa serve` takes its default, and the loop has none.
        """
        options = ["-n", size, "--lease", lease, *options]
        group = Group(Node(self, options, loop, state, hosts and hosts[index]) for index in range(size))
        return group.start().wait_ready() if start else group

    def applicant(self, *members, state=True):
        """A node with --join and none of the group's settings. It is not started."""
        return Node(self, ["--join", ",".join(member.address for member in members)], False, state, None)

    def monitor(self, *words, **how):
        return self.start(MONITOR, *words, **how)

    def pane(self, *argv, width=80, height=24, env=None):
        return Pane(self, argv, width, height, env)

    def network(self, size):
        """Skips the test where namespaces cannot be made."""
        return Network(self, size)

    def survivors(self):
        """Whatever still runs of what was started here, descendants included, as psutil processes."""
        started = {process.pid for process in self._processes if process.running}
        found, children = [], collections.defaultdict(list)
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.pid in started or self._has_marked(process):
                    found.append(process)
                else:
                    children[process.ppid()].append(process)
        for process in found:  # which grows meanwhile
            found += children.pop(process.pid, [])
        return [process for process in found if alive(process.pid)]

    def running(self, *arguments):
        """The survivors that have all of these in their command lines."""
        found = []
        for process in self.survivors():
            with contextlib.suppress(psutil.NoSuchProcess):
                if set(arguments) <= set(process.cmdline()):
                    found.append(process)
        return found

    def _has_marked(self, process):
        with contextlib.suppress(OSError), open(f"/proc/{process.pid}/environ", "rb") as variables:
            return f"RAA_TEST_LAB={self.dir}\0".encode() in variables.read()

    def _kill_all(self):
        survivors = self.survivors()
        for process in survivors:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        return not survivors

    def sanitizer_reports(self):
        logs = [*self._logs.glob("sanitizer.*"), *self._logs.glob("*.err")]
        texts = (path.read_text(errors="replace") for path in logs)
        return [text for text in texts if SANITIZER_REPORT.search(text)]

    def transcripts(self):
        """(title, text) for what each command printed; of a repeated short command, its last run."""
        if not self.dir.exists():
            return []
        latest = {(shlex.join(process.argv), process.code): process for process in self._processes}
        return [(f"{line[-200:]} [{'running' if code is None else f'exit {code}'}]",
                 process.out[-4000:] + process.err[-4000:])
                for (line, code), process in list(latest.items())[-40:] if process.output]
