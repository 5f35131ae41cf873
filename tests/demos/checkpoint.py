"""Global states, saved at a logical time while the lock stays contended; and what wall clocks would save."""
import asyncio
import json
from typing import Callable

from cuts import Cut, Run
from stage import Node, Stage

TRIALS = 50
COLUMNS = "{:<27}{:<25}{}"


def spaced(first: float, last: float) -> list[float]:
    return [first + (last - first) * (index + 0.5) / TRIALS for index in range(TRIALS)]


def compare_cuts(stage: Stage, nodes: list[Node], run: Run, at: int) -> None:
    entries = [event for event in run.events if event["event"] == "enter"]
    if len(nodes) < 2 or len(entries) < 2:
        return stage.say("\nToo little happened to compare this with a cut by wall clocks.")
    # Clocks that agree to within a message's delay would do no harm.
    error_us = 1e6 * max(0.05, 2 * stage.options.slowest)
    ahead = {node.name: error_us * (1 - 2 * index / (len(nodes) - 1)) for index, node in enumerate(nodes)}
    first, last = entries[0], entries[-1]
    by_wall = [run.at_wall_time(time, ahead) for time in spaced(first["time_us"], last["time_us"])]
    by_logic = [run.at_logical_time(round(time)) for time in spaced(first["lamport"], last["lamport"])]
    logical = run.at_logical_time(at)
    wall = max(by_wall, key=lambda cut: (not cut.consistent, len(cut.holders)))

    def row(title: str, cell: Callable[[Cut], object]) -> None:
        stage.say(COLUMNS.format(title, cell(logical), cell(wall)))

    stage.say(f'\nWhy not "everybody at 5 pm"? Suppose that the wall clock of {nodes[0].name} is '
              f"{error_us / 1000:.0f} ms fast, and\nthat of {nodes[-1].name} as slow. "
              "Here are two cuts through the events of this run:\n")
    stage.say(COLUMNS.format("", f"at logical time {at}", "at 5 pm by each clock"))
    for node in nodes:
        row(f"last event of {node.name}", lambda cut: f"#{cut.last.get(node.name, {}).get('seq', 0)}")
    row("holding demo", lambda cut: ", ".join(cut.holders) or "nobody")
    row("sent, not yet received", lambda cut: cut.in_flight)
    row("received, not yet sent", lambda cut: len(cut.orphans))
    row("the cut is", lambda cut: "consistent" if cut.consistent else "inconsistent")
    stage.say("")
    for send, receipt in wall.orphans[:1]:
        stage.say(f"{send['node']} saved its state at its 5 pm, and then sent {send['kind']} "
                  f"(#{send['seq']}).\n{receipt['node']} received that (#{receipt['seq']}) "
                  "before its own 5 pm: an effect without its cause.")
    stage.say(f"Inconsistent cuts, of {TRIALS} spread over the run: "
              f"{sum(not cut.consistent for cut in by_logic)} by logical time, "
              f"{sum(not cut.consistent for cut in by_wall)} by wall clocks.")


async def checkpoint(stage: Stage) -> int:
    nodes = stage.cast(*stage.loop(hold=0.1, rest=0))
    directories = [stage.dir / node.name for node in nodes]
    for node, directory in zip(nodes, directories):
        node.words += ["--state-dir", str(directory)]
    taken: list[int] = []

    async def take() -> None:
        node = nodes[len(taken) % len(nodes)]
        before = (await stage.status(node))["lamport"]
        at = int(await stage.raa("checkpoint", "take", node=node))
        state = await stage.raa("checkpoint", "verify", *directories, "--at", at)
        stage.say(f"\n$ raa checkpoint take --node {node.port}\n{at}\n"
                  f"$ raa checkpoint verify {nodes[0].name}/ ... {nodes[-1].name}/ --at {at}")
        stage.say(state.rstrip())
        if not taken:
            stage.say(f"\n==> That moved the clock of {node.name} from {before} to past {at}.\n"
                      "T must lie ahead of every clock, and an idle group would never get there, so\n"
                      "the clocks jump to it. They only order events, and a jump changes no order.")
        taken.append(at)

    async def keep_taking() -> None:
        while True:
            await asyncio.sleep(1.5)
            await take()

    async def script() -> None:
        await stage.start(*nodes)
        await stage.ready(*nodes)
        await take()
        await stage.run_for(stage.paced(4), keep_taking())

    stage.say("At logical time T every node writes its state, while the lock changes hands.")
    log = stage.dir / "events.jsonl"
    code = await stage.watch(nodes, script(), "--json", "-v", into=log)
    if taken and not stage.interrupted.is_set():
        compare_cuts(stage, nodes, Run(list(map(json.loads, log.read_text().splitlines()))), taken[-1])
    return code
