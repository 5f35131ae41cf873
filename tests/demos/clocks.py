"""Lamport's rule for physical clocks, on nodes whose clocks are false."""
import asyncio
import time

from stage import UNAVAILABLE, Failure, Node, Stage, exactly, spoken

COLUMNS = 6  # more nodes than this would not fit a terminal; the skew covers them all
DRIFT = 0.005
HOST_DELAY = 0.001  # allowed for a message on this host, beside --delay and --jitter
USUAL_MIN_DELAY = 1e-6


def skew_bound(heartbeat: float, slowest: float, min_delay: float) -> float:
    """docs/course/clocks.md derives it."""
    return 2 * DRIFT * heartbeat / (1 - DRIFT) + slowest * (1 + DRIFT) - min_delay


async def read_clock(stage: Stage, node: Node) -> float:
    """How far the node is ahead of this host, in seconds."""
    for _ in range(600):
        if status := await stage.status(node):
            return float(status["clock_ahead_us"]) / 1e6
        await asyncio.sleep(0.1)
    raise Failure(UNAVAILABLE, f"{node.name} did not start; try fewer nodes")


async def clocks(stage: Stage) -> int:
    min_delay = USUAL_MIN_DELAY if stage.options.min_delay is None else stage.options.min_delay
    heartbeat, slowest = stage.lease / 10, stage.options.slowest + HOST_DELAY
    bound = skew_bound(heartbeat, slowest, min_delay)
    nodes = stage.cast(*stage.loop(hold=0.3, rest=1), "--min-delay", exactly(min_delay))
    # The first two are the extremes, so that the whole skew shows before the last node starts.
    shares = [-1, 1, *(-0.8 + 1.6 * index / len(nodes) for index in range(2, len(nodes)))]
    for node, share in zip(nodes, shares):
        node.words += [f"--clock-offset={5 * share:.3f}", f"--clock-drift={DRIFT * 1e6 * share:.0f}"]
    began = time.monotonic()

    async def show(running: list[Node]) -> None:
        ahead = await asyncio.gather(*(read_clock(stage, node) for node in running))
        cells = [f"{value:+9.4f}" for value in ahead] + [f"{'-':>9}"] * (len(nodes) - len(running))
        skew = f"{max(ahead) - min(ahead):.4f}" if len(running) > 1 or running == nodes else "-"
        stage.say(f"{time.monotonic() - began:5.1f}{''.join(cells[:COLUMNS])}{skew:>9}"
                  f"{f'{bound:.4f}' if running == nodes else '-':>9}")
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
        await stage.run_for(stage.paced(4), keep_showing())

    stage.say("The clocks start up to 5 s off, and drift by up to 5 ms a second. A message\n"
              "stamped T sets a clock to max(own, T + µ), so all follow the fastest. Then\n\n"
              f"    skew ≤ 2ρh/(1-ρ) + d(1+ρ) - µ = {bound * 1000:.1f} ms\n\n"
              f"for the drift ρ = {DRIFT}, a heartbeat every h = {spoken(heartbeat)}, messages that take\n"
              f"at most d = {spoken(slowest)}, and the minimum delay µ = {spoken(min_delay)}.\n"
              "--delay and --jitter add to d, and --min-delay sets µ.\n"
              "Seconds ahead of this host's clock:\n")
    stage.say(f"{'at':>5}{''.join(f'{node.name:>9}' for node in nodes[:COLUMNS])}{'skew':>9}{'bound':>9}")
    return await stage.watch(nodes, script(), into=stage.dir / "monitor.log")
