"""The demos behind launch.sh. Each drives the built programs as a user would."""
import argparse
import asyncio
import os
import re
import signal
import sys
from pathlib import Path
from typing import Callable, Coroutine, NamedTuple, NoReturn

import checkpoint
import clocks
import compare
import crash
import ring
import turns
from stage import USAGE, Failure, Options, Stage


class Demo(NamedTuple):
    play: Callable[[Stage], Coroutine[None, None, int]]
    nodes: int
    loops: bool = True  # its nodes take the lock by themselves


DEMOS = {
    "demo": Demo(turns.demo, 3),
    "contention": Demo(turns.contention, 5),
    "overlap": Demo(turns.overlap, 3),
    "crash": Demo(crash.crash, 3, loops=False),
    "compare": Demo(compare.compare, 7),
    "producer-consumer": Demo(ring.producer_consumer, 3, loops=False),
    "clocks": Demo(clocks.clocks, 3),
    "checkpoint": Demo(checkpoint.checkpoint, 3),
}


UNITS = {"us": 1e-6, "µs": 1e-6, "ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}
FILES = ("html", "record", "shiviz")
SLOWEST = 5  # seconds; the lease grows with the delay, and a new group waits one out


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(USAGE, f"{message}; see ./launch.sh --help")


def span(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(us|µs|ms|s|m|h|)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a length of time such as 500ms, 10s or 1.5m")
    return float(match[1]) * UNITS[match[2]]


def duration(text: str) -> float:
    if not span(text):
        raise argparse.ArgumentTypeError(f"{text!r} is no length of time; give one above 0")
    return span(text)


def between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return int(text)

    return number


def parse() -> tuple[Demo, Options]:
    parser = Parser(prog="launch.sh")
    parser.add_argument("demo", choices=DEMOS)
    parser.add_argument("-n", "--nodes", type=between(1, 64))
    parser.add_argument("-a", "--algorithm", type=str.lower, choices=[*compare.FORMULAS, "none"])
    parser.add_argument("--duration", type=duration)
    for option in FILES:
        parser.add_argument(f"--{option}", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true")
    parser.add_argument("--explain", action="store_true")
    for option in ("--hold", "--rest", "--min-delay"):
        parser.add_argument(option, type=span)
    for option in ("--delay", "--jitter"):
        parser.add_argument(option, type=span, default=0)
    parser.add_argument("--port", type=between(1024, 31000), default=1234)
    parser.add_argument("--slots", type=between(1, 1000), default=4)
    given = parser.parse_args()
    demo = DEMOS[given.demo]
    if not demo.loops and (given.hold, given.rest) != (None, None):
        parser.error(f"--hold and --rest set a loop, which {given.demo} does not run; leave them out")
    if given.delay + given.jitter > SLOWEST:
        parser.error(f"with --delay and --jitter above {SLOWEST}s together, the lease is so long that "
                     "the group takes a minute to start; give less")
    if given.min_delay is not None and given.demo != "clocks":
        parser.error("--min-delay is for the demo 'clocks'; leave it out")
    if (given.min_delay or 0) > max(given.delay, UNITS["us"]):
        parser.error("with --min-delay above --delay, every message would push the clocks further ahead; "
                     "give a --delay at least as long")
    files = {option: getattr(given, option) for option in FILES if getattr(given, option)}
    telling = ["-v"] * given.verbose + ["--explain"] * given.explain
    return demo, Options(given.nodes or demo.nodes, given.algorithm, given.duration, files, telling,
                         given.port, given.slots, given.hold, given.rest, given.delay, given.jitter,
                         given.min_delay)


async def main() -> int:
    demo, options = parse()
    async with Stage(options) as stage:
        playing = asyncio.create_task(demo.play(stage))

        def interrupt() -> None:
            stage.interrupted.set()
            if not stage.watching:  # otherwise the monitor gives its verdict first
                playing.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
        try:
            return await playing
        except asyncio.CancelledError:
            return 128 + signal.SIGINT


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(main()))
    except Failure as failure:
        print(f"launch.sh: {failure}", file=sys.stderr)
        sys.exit(failure.code)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)  # an ordinary exit would flush, and fail again
