"""Lamport's rule for physical clocks, on nodes whose clocks are false."""
import asyncio
import time

from stage import Node, Stage

COLUMNS = 6  # more nodes than this would not fit a terminal; the skew covers them all


async def read_clock(stage: Stage, node: Node) -> tuple[float, float]:
    """How far the node is ahead of this host, and the reading's error, in seconds (Cristian 1989)."""
    readings: list[tuple[float, float]] = []
    while len(readings) < 3:
        asked = time.time()
        status = await stage.status(node)
        error = (time.time() - asked) / 2
        if status:
            readings.append((error, status["time_us"] / 1e6 - (asked + error)))
    error, ahead = min(readings)
    return ahead, error


async def clocks(stage: Stage) -> int:
    nodes = stage.cast("--hold", "300ms", "--rest", "1s")
    # The first two are the extremes, so that the whole skew shows before the last node starts.
    shares = [-1, 1, *(-0.8 + 1.6 * index / len(nodes) for index in range(2, len(nodes)))]
    for node, share in zip(nodes, shares):
        node.words += [f"--clock-offset={5 * share:.3f}", f"--clock-drift={5000 * share:.0f}"]
    began = time.monotonic()

    async def show(running: list[Node]) -> None:
        readings = [await read_clock(stage, node) for node in running]
        ahead = [ahead for ahead, _ in readings]
        cells = [f"{value:+9.3f}" for value in ahead] + [f"{'-':>9}"] * (len(nodes) - len(running))
        error = 2 * max(error for _, error in readings)
        stage.say(f"{time.monotonic() - began:5.1f}{''.join(cells[:COLUMNS])}"
                  f"{max(ahead) - min(ahead):9.3f} ±{error:.3f}")
        await asyncio.sleep(0.5)

    async def keep_showing() -> None:
        while True:
            await show(nodes)

    async def script() -> None:
        await stage.start(*nodes[:-1])
        for _ in range(3 if len(nodes) > 1 else 0):
            await show(nodes[:-1])
        stage.say(f"==> {nodes[-1].name} starts. The group forms, and its messages carry the time.")
        await stage.start(nodes[-1])
        await stage.ready(*nodes)
        await show(nodes)
        await stage.run_for(4, keep_showing())

    stage.say("The clocks start up to 5 s off, and drift by up to 5 ms a second. A message\n"
              "stamped T sets a clock to max(own, T + the minimum delay), so all follow the\n"
              "fastest. Seconds ahead of this host's clock:\n")
    stage.say(f"{'at':>5}{''.join(f'{node.name:>9}' for node in nodes[:COLUMNS])}{'skew':>9}")
    return await stage.watch(nodes, script(), into=stage.dir / "monitor.log")
