"""Global states, saved at a logical time while the lock stays contended."""
import asyncio

from stage import Stage


async def checkpoint(stage: Stage) -> int:
    nodes = stage.cast("--hold", "100ms", "--rest", "0")
    directories = [stage.dir / node.name for node in nodes]
    for node, directory in zip(nodes, directories):
        node.words += ["--state-dir", str(directory)]

    async def take(number: int) -> None:
        node = nodes[number % len(nodes)]
        at = (await stage.raa("checkpoint", "take", node=node)).strip()
        state = await stage.raa("checkpoint", "verify", *directories, "--at", at)
        stage.say(f"\n$ raa checkpoint take --node {node.port}\n{at}\n"
                  f"$ raa checkpoint verify {nodes[0].name}/ ... {nodes[-1].name}/ --at {at}")
        stage.say(state.rstrip())

    async def keep_taking() -> None:
        number = 0
        while True:
            await asyncio.sleep(1.5)
            number += 1
            await take(number)

    async def script() -> None:
        await stage.start(*nodes)
        await stage.ready(*nodes)
        await take(0)
        await stage.run_for(4, keep_taking())

    stage.say("At logical time T every node writes its state, while the lock changes hands.")
    return await stage.watch(nodes, script(), into=stage.dir / "monitor.log")
