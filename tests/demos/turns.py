"""The demos in which nodes loop on one lock, under the dashboard."""
import asyncio
import time

from stage import USAGE, Failure, Node, Stage


async def loop(stage: Stage, nodes: list[Node], seconds: float | None) -> None:
    await stage.start(*nodes)
    await stage.ready(*nodes)
    await stage.run_for(seconds)


async def demo(stage: Stage) -> int:
    nodes = stage.cast(named=False)
    stage.say("Each node holds the lock 'demo' for 2 s and rests for 5 s. Ctrl-C stops them.")
    return await stage.watch(nodes, loop(stage, nodes, None))


async def contention(stage: Stage) -> int:
    nodes = stage.cast("--hold", "400ms", "--rest", "0")
    stage.say("Each node asks again as soon as it leaves, so all but one are always waiting.")
    return await stage.watch(nodes, loop(stage, nodes, stage.unless_watched(10)))


async def overlap(stage: Stage) -> int:
    algorithm = stage.options.algorithm or "none"
    nodes = stage.cast(algorithm=algorithm)
    for member, node in enumerate(nodes):
        node.words += ["--hold", "1s", "--rest", f"{1500 + 400 * member}ms"]
    if algorithm == "none":
        stage.say("With `-a none` a node enters without asking anybody.")
    code = await stage.watch(nodes, loop(stage, nodes, stage.unless_watched(6)))
    if algorithm != "none" or len(nodes) == 1 or code > 1:
        return code
    stage.say("The monitor found the overlap and exited 1, as it should." if code else "No overlap was seen.")
    return 1 - code


async def holder(stage: Stage, nodes: list[Node], asking: Node, besides: Node | None = None) -> Node:
    """Waits until some node holds the lock."""
    while True:
        for lock in (await stage.status(asking)).get("locks", []):
            for node in nodes:
                if node is not besides and any(claim["node"] == node.name for claim in lock["holders"]):
                    return node
        await asyncio.sleep(0.05)


async def crash(stage: Stage) -> int:
    if stage.options.nodes < 3:
        raise Failure(USAGE, "a majority must outlive the crash; use -n 3 or more")
    lease = 1.5 * stage.lease
    nodes = stage.cast("--hold", "1s", "--rest", "500ms", lease=lease)

    async def kill_holders() -> None:
        victim = nodes[0]
        while True:
            await asyncio.sleep(1)
            # One that has just entered is still inside when the signal comes.
            victim = await holder(stage, nodes, victim, besides=await holder(stage, nodes, victim))
            await asyncio.sleep(0.3)
            assert victim.process
            victim.process.kill()
            killed = time.monotonic()
            stage.say(f"==> kill -9 {victim.name}, which holds the lock")
            await victim.process.wait()
            survivor = next(node for node in nodes if node is not victim)
            heir = await holder(stage, nodes, survivor, besides=victim)
            stage.say(f"==> {heir.name} holds it {time.monotonic() - killed:.1f} s later; "
                      f"the lease is {lease:.1f} s")
            await asyncio.sleep(1.5)
            await stage.start(victim)
            await stage.ready(victim)
            stage.say(f"==> {victim.name} was started with the same line, and is back")
            await asyncio.sleep(5)

    async def script() -> None:
        await stage.start(*nodes)
        await stage.ready(*nodes)
        await stage.run_for(stage.unless_watched(9 + 2 * lease), kill_holders())

    stage.say("The holder is killed. The others wait out its lease, and later it comes back.")
    return await stage.watch(nodes, script())
