"""The algorithms side by side: each is counted with nobody in the way, then timed under full contention."""
import asyncio
import json
import statistics
from collections import Counter
from operator import itemgetter
from pathlib import Path
from typing import Callable

from stage import UNAVAILABLE, USAGE, Failure, Node, Stage

# Messages for one uncontended entry, from the group's size N and the quorum's size K.
FORMULAS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "ricart-agrawala": ("2(N-1)", lambda n, k: 2 * (n - 1)),
    "lamport": ("3(N-1)", lambda n, k: 3 * (n - 1)),
    "maekawa": ("3(K-1)", lambda n, k: 3 * (k - 1)),
    "central": ("3", lambda n, k: 3 if n > 1 else 0),
}
ROW = "{:<16}{:>12}{:>7}{:>8}{:>10}{:>8}{:>10}{:>9}"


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


def timings(log: Path, nodes: list[Node], since: int) -> list[str]:
    """Waiting, hand-over and fairness. All nodes are on this host, so their clocks compare."""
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
    return [f"{len(enters)}", f"{statistics.median(event['waited_us'] for event in enters) / 1000:.1f} ms",
            f"{statistics.median(gaps) / 1000:.2f} ms", f"{fewest / max(entries.values()):.2f}"]


async def contended(stage: Stage, algorithm: str, html: Path | None) -> list[str]:
    nodes = stage.cast("--hold", "2ms", "--rest", "0", algorithm=algorithm)
    log = stage.dir / f"{algorithm}.jsonl"
    since, cost = 0, 0.0

    async def script() -> None:
        nonlocal since, cost
        await stage.start(*nodes)
        await stage.ready(*nodes)
        since = (await stage.status(nodes[0]))["time_us"]
        await stage.run_for(2)
        messages, entries = await totals(stage, nodes)
        cost = messages / max(1, entries)

    code = await stage.watch(nodes, script(), "--json", into=log, html=html)
    await stage.clear()
    if stage.interrupted.is_set():
        raise asyncio.CancelledError
    if code != 0:
        raise Failure(code, f"raa-monitor exited {code} on {algorithm}")
    return [f"{cost:.1f}", *timings(log, nodes, since)]


async def compare(stage: Stage) -> int:
    chosen, html = stage.options.algorithm, stage.options.html
    if chosen == "none":
        raise Failure(USAGE, f"'none' excludes nobody, so it has no cost; choose from {', '.join(FORMULAS)}")
    stage.say(f"N = {stage.options.nodes} nodes on this host; K is the size of a quorum.\n")
    stage.say(f"{'':<16}{'messages per entry':>27}{'while all contend':>37}")
    stage.say(ROW.format("algorithm", "formula", "alone", "all", "entries", "wait", "hand-over", "fairness"))
    for index, algorithm in enumerate([chosen] if chosen else FORMULAS):
        page = html.with_stem(f"{html.stem}-{algorithm}") if html and index else html
        cells = await alone(stage, algorithm) + await contended(stage, algorithm, page)
        stage.say(ROW.format(algorithm, *cells))
    stage.say("\nalone: one node asks at a time. all: each asks again after a hold of 2 ms.\n"
              "wait, hand-over: medians, from request to entry and from exit to next entry.\n"
              "fairness: the fewest entries of a node, divided by the most.")
    return 0
