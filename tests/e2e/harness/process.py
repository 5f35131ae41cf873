"""A started program, and waiting for things to happen."""
import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

import psutil

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("RAA_BUILD", ROOT / "build")).resolve()
RAA = BUILD / "raa"
MONITOR = BUILD / "raa-monitor"

# Seconds before a wait fails. Only a failing test waits this long, so it allows for a loaded machine.
PATIENCE = 30


def wait_until(condition, what=None, timeout=PATIENCE, interval=0.02):
    """Returns the first true value of condition().

    A condition that is costly to check is checked less often, so that waiting tests leave the cores free.
    """
    __tracebackhide__ = True
    checked = time.monotonic()
    deadline = checked + timeout
    while not (value := condition()):
        now = time.monotonic()
        assert now < deadline, f"waited {timeout} s for {what or condition.__qualname__}"
        time.sleep(max(interval, min(10 * (now - checked), 0.1)))
        checked = time.monotonic()
    return value


def alive(pid):
    """A zombie counts as dead: when an orphan is reaped is up to init."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Process:
    """Runs in a session of its own. Its output goes to files, so it never blocks on a full pipe."""

    def __init__(self, argv, log, **popen):
        self.argv = [str(word) for word in argv]
        self.out_path, self.err_path = log.with_suffix(".out"), log.with_suffix(".err")
        with open(self.out_path, "ab") as out, open(self.err_path, "ab") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self.popen = subprocess.Popen(self.argv, start_new_session=True, **(streams | popen))
        self.pid = self.popen.pid

    @property
    def out(self):
        return self.out_path.read_bytes().decode(errors="replace")

    @property
    def err(self):
        return self.err_path.read_bytes().decode(errors="replace")

    @property
    def output(self):
        return self.out + self.err

    @property
    def code(self):
        """The exit code, minus the signal that ended it, or None while it runs."""
        return self.popen.poll()

    @property
    def running(self):
        return self.code is None

    def json_lines(self):
        """The complete lines of stdout so far."""
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    def descendants(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.running:
                return psutil.Process(self.pid).children(recursive=True)
        return []

    def resident_bytes(self):
        return psutil.Process(self.pid).memory_info().rss

    def peak_resident_bytes(self):
        with open(f"/proc/{self.pid}/status") as status:
            return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])

    def wait(self, timeout=PATIENCE):
        return self.popen.wait(timeout)

    def wait_for(self, pattern, timeout=PATIENCE):
        """Returns the match once stdout or stderr has the regular expression."""
        __tracebackhide__ = True

        def found():
            running = self.running
            match = re.search(pattern, self.output, re.MULTILINE)
            assert match or running, f"{self.argv} ended with {self.code} and never printed {pattern!r}"
            return match

        return wait_until(found, f"{pattern!r} from {self.argv}", timeout)

    def signal(self, number):
        self.popen.send_signal(number)

    def stop(self, number=SIGTERM):
        """Signals this process alone, and returns its exit code."""
        self.signal(number)
        return self.wait()

    def kill(self):
        return self.stop(SIGKILL)

    def freeze(self):
        self.signal(SIGSTOP)
        wait_until(lambda: psutil.Process(self.pid).status() == psutil.STATUS_STOPPED, "it to freeze")

    def thaw(self):
        self.signal(SIGCONT)
