"""Runs client processes through one round, and judges it from their own timestamps."""
import statistics
import struct
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import cast

Argv = Sequence[object]
Entry = tuple[int, int, int]  # asked, entered and left, in nanoseconds


class BenchError(Exception):
    pass


class OwnNames(list[Argv]):
    """Clients that each have a lock of their own."""


Contestants = dict[str, list[Argv]]


@dataclass
class Round:
    rate: float  # a second: changes of holder, or without rivals entries
    entries: int  # with each client's untimed first
    p50_us: float
    p99_us: float
    least_share: float
    most_share: float
    longest_ms: float  # that a client spent between two of its sections
    idle_ms: float  # the longest time between one section and the next, whoever had them


def judge(clients: Sequence[Sequence[Entry]], start: int, end: int, rivals: bool = True) -> Round:
    """An unfair lock that keeps going back to one client scores nothing for that.

    >>> judge([[(0, 1, 2), (2, 3, 4), (4, 5, 6)], [(0, 7, 8)]], 0, 10**9).rate
    1.0
    >>> judge([[(0, 0, 10**6), (4 * 10**6, 6 * 10**6, 6 * 10**6)]], 0, 10**9).longest_ms
    5.0
    >>> judge([[(0, 0, 10**6), (0, 9 * 10**6, 9 * 10**6)], [(0, 3 * 10**6, 5 * 10**6)]], 0, 10**9).idle_ms
    4.0
    >>> judge([[(0, 1, 5)], [(0, 4, 6)]], 0, 10**9)
    Traceback (most recent call last):
    rounds.BenchError: clients 0 and 1 held the lock together
    >>> judge([[(0, 1, 5)], [(0, 4, 6), (6, 10**9, 10**9)]], 0, 10**9, rivals=False).rate
    2.0
    """
    sections = sorted((entered, left, client) for client, entries in enumerate(clients)
                      for _, entered, left in entries)
    changes = idle = 0
    for (_, left, one), (entered, _, other) in zip(sections, sections[1:]):
        if rivals and entered < left:
            raise BenchError(f"clients {one} and {other} held the lock together")
        idle = max(idle, entered - left)
        changes += one != other and entered < end
    waits = sorted(entered - asked for entries in clients for asked, entered, _ in entries)
    shares = [len(entries) / len(sections) for entries in clients]
    # An unlock may be what blocks, so this counts from the section before.
    longest = max([waits[-1], *(later[1] - earlier[2] for entries in clients
                                for earlier, later in zip(entries, entries[1:]))])
    if len(clients) == 1:
        rate = len(sections) / (sections[-1][1] - clients[0][0][0])
    elif rivals:
        rate = changes / (end - start)
    else:
        rate = sum(entered < end for entered, _, _ in sections) / (end - start)
    return Round(rate * 1e9, len(sections) + len(clients), waits[len(waits) // 2] / 1e3,
                 waits[len(waits) * 99 // 100] / 1e3, min(shares), max(shares), longest / 1e6, idle / 1e6)


def run_round(clients: Sequence[Argv], seconds: float, meanwhile: Callable[[], None] = lambda: None) -> Round:
    with ExitStack() as stack:
        processes = []
        for argv in clients:
            process = stack.enter_context(
                subprocess.Popen([str(word) for word in argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            processes.append(process)
        for process in processes:
            assert process.stdout
            if process.stdout.readline() != b"ready\n":
                raise BenchError(f"{process.args!r} did not start")

        start = time.monotonic_ns() + 20_000_000 + 200_000 * len(clients)
        end = start + int(seconds * 1e9)
        for process in processes:
            assert process.stdin
            process.stdin.write(f"{start} {end}\n".encode())
            process.stdin.flush()
        meanwhile()
        outputs = [process.communicate(timeout=seconds + 60)[0] for process in processes]
        for process in processes:
            if process.returncode != 0:
                raise BenchError(f"{process.args!r} ended with {process.returncode}")
    entries = [cast(list[Entry], list(struct.iter_unpack("qqq", output))) for output in outputs]
    return judge(entries, start, end, rivals=not isinstance(clients, OwnNames))


class Series(list[Round]):
    """The rounds of one contestant."""

    def median(self, field: str = "rate") -> float:
        return float(statistics.median(getattr(one, field) for one in self))


def interleave(contestants: Contestants, rounds: int, seconds: float) -> dict[str, Series]:
    """Takes turns, so that a change in the machine's speed falls on all alike."""
    results = {name: Series() for name in contestants}
    for _ in range(rounds):
        for name, clients in contestants.items():
            results[name].append(run_round(clients, seconds))
    return results
