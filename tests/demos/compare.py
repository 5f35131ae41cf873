"""The algorithms side by side: each is counted with nobody in the way, then timed under full contention."""
import asyncio
import json
import statistics
from collections import Counter
from operator import itemgetter
from pathlib import Path
from typing import Callable

from stage import UNAVAILABLE, USAGE, Failure, Node, Stage, spoken

# Messages for one uncontended entry, from the group's size N and the quorum's size K.
FORMULAS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "ricart-agrawala": ("2(N-1)", lambda n, k: 2 * (n - 1)),
    "lamport": ("3(N-1)", lambda n, k: 3 * (n - 1)),
    "maekawa": ("3(K-1)", lambda n, k: 3 * (k - 1)),
    "central": ("3", lambda n, k: 3 if n > 1 else 0),
}
HOLD = 0.002
ROW = "{:<16}{:>12}{:>7}{:>8}{:>10}{:>8}{:>10}{:>9}"
HOPS = "{:>6}"


async def totals(stage: Stage, nodes: list[Node]) -> tuple[int, int]:
    """The group's messages and entries so far."""
    statuses = await asyncio.gather(*map(stage.status, nodes))
    return sum(sum(each["messages"].values()) for each in statuses), sum(each["entries"] for each in statuses)


async def alone(stage: Stage, algorithm: str) -> list[str]:
    nodes = stage.cast("--no-retention", serve=True, algorithm=algorithm)
    await stage.start(*nodes)
    await stage.ready(*nodes)
    for node in nodes[1:] or nodes:  # not the coordinator, whose own entries are free
        await stage.raa("lock", "demo", "true", node=node)
        while (await stage.status(node))["locks"]:
            await asyncio.sleep(0.01)
    messages, entries = await totals(stage, nodes)
    quorum = len((await stage.status(nodes[-1])).get("quorum") or [])
    await stage.clear()
    text, formula = FORMULAS[algorithm]
    expected = formula(len(nodes), quorum)
    return [f"{text} = {expected}" if "(" in text else str(expected), f"{messages / entries:.1f}"]


def brief(microseconds: float, decimals: int) -> str:
    """Short enough for its column, under any delay."""
    if microseconds >= 1e6:
        return f"{microseconds / 1e6:.1f} s"
    return f"{microseconds / 1000:.{decimals if microseconds < 99_950 else 0}f} ms"


def timings(log: Path, nodes: list[Node], since: int, hop: float) -> list[str]:
    """Waiting, hand-over, fairness and hops. All nodes are on this host, so their clocks compare."""
    events = [event for event in map(json.loads, log.read_text().splitlines())
              if event["event"] in ("enter", "exit") and event["time_us"] >= since]
    events.sort(key=itemgetter("time_us"))
    enters = [event for event in events if event["event"] == "enter"]
    gaps = [after["time_us"] - before["time_us"] for before, after in zip(events, events[1:])
            if (before["event"], after["event"]) == ("exit", "enter")]
    if not gaps:
        raise Failure(UNAVAILABLE, "the lock never changed hands; give a longer --duration")
    entries = Counter(event["node"] for event in enters)
    fewest = min(entries.values()) if len(entries) == len(nodes) else 0
    return [f"{len(enters)}", brief(statistics.median(event["waited_us"] for event in enters), 1),
            brief(statistics.median(gaps), 2), f"{fewest / max(entries.values()):.2f}",
            f"{statistics.mean(gaps) / 1e6 / hop:.1f}" if hop else ""]


async def contended(stage: Stage, algorithm: str, suffix: str) -> list[str]:
    nodes = stage.cast(*stage.loop(HOLD, rest=0), algorithm=algorithm)
    log = stage.dir / f"{algorithm}.jsonl"
    since, cost = 0, 0.0

    async def script() -> None:
        nonlocal since, cost
        await stage.start(*nodes)
        await stage.ready(*nodes)
        since = (await stage.status(nodes[0]))["time_us"]
        await stage.run_for(2 * stage.paced(1 + 5 * (stage.options.hold or 0)))
        messages, entries = await totals(stage, nodes)
        cost = messages / max(1, entries)

    code = await stage.watch(nodes, script(), "--json", into=log, suffix=suffix)
    await stage.clear()
    if stage.interrupted.is_set():
        raise asyncio.CancelledError
    if code != 0:
        raise Failure(code, f"raa-monitor exited {code} on {algorithm}")
    return [f"{cost:.1f}", *timings(log, nodes, since, stage.options.delay + stage.options.jitter / 2)]


async def compare(stage: Stage) -> int:
    chosen = stage.options.algorithm
    row = ROW + (HOPS if stage.options.slowest else "")
    if chosen == "none":
        raise Failure(USAGE, f"'none' excludes nobody, so it has no cost; choose from {', '.join(FORMULAS)}")
    stage.say(f"N = {stage.options.nodes} nodes on this host; K is the size of a quorum.\n")
    stage.say(f"{'':<16}{'messages per entry':>27}{'while all contend':>37}")
    stage.say(row.format("algorithm", "formula", "alone", "all", "entries", "wait", "hand-over", "fairness",
                         "hops"))
    for index, algorithm in enumerate([chosen] if chosen else FORMULAS):
        suffix = f"-{algorithm}" if index else ""
        cells = await alone(stage, algorithm) + await contended(stage, algorithm, suffix)
        stage.say(row.format(algorithm, *cells))
    hold, rest = stage.times(HOLD, rest=0)
    pause = f", and a rest of {spoken(rest)}" if rest else ""
    stage.say("\nalone: one node asks at a time. "
              f"all: each asks again after a hold of {spoken(hold)}{pause}.\n"
              "wait, hand-over: medians, from request to entry and from exit to next entry.\n"
              "fairness: the fewest entries of a node, divided by the most.")
    if stage.options.slowest:
        stage.say("hops: the mean hand-over, in message delays. A REPLY or RELEASE goes straight to\n"
                  "the next holder; a vote goes through its voter, unless that is one of the two.")
    return 0
