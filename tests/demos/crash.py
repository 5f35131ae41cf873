"""What a crash costs: with the paper's algorithm, with passing over, and when the dead node was inside."""
import asyncio
import time
from asyncio.subprocess import DEVNULL, PIPE

from stage import UNAVAILABLE, USAGE, Failure, Node, Stage


async def enter(stage: Stage, node: Node, lock: str, seconds: float) -> None:
    """Returns once a job is inside, where it stays for that long."""
    job = await stage.spawn("raa", "lock", "--node", node.port, lock, "-c", f"echo in; exec sleep {seconds}",
                            out=PIPE, err=DEVNULL)
    assert job.stdout
    if not await job.stdout.readline():
        raise Failure(UNAVAILABLE, f"{node.name} did not grant {lock}; try fewer nodes")


async def kill(stage: Stage, node: Node, which: str) -> float:
    assert node.process
    node.process.kill()
    killed = time.monotonic()
    stage.say(f"==> kill -9 {node.name}, which {which}")
    await node.process.wait()
    return killed


async def revive(stage: Stage, node: Node) -> None:
    await asyncio.sleep(1)
    await stage.start(node)
    await stage.ready(node)
    stage.say(f"==> {node.name} was started with the same line, and is back")


async def kill_bystander(stage: Stage, victim: Node, patience: dict[str, Node]) -> None:
    killed = await kill(stage, victim, "uses no lock")

    async def ask(node: Node, setting: str) -> None:
        await enter(stage, node, f"patience-{setting}", 1)
        stage.say(f"==> with --patience {setting}, {node.name} enters a free lock "
                  f"{time.monotonic() - killed:.1f} s later")

    await asyncio.gather(*(ask(node, setting) for setting, node in patience.items()))
    await revive(stage, victim)


async def kill_holder(stage: Stage, victim: Node, heir: Node) -> None:
    await enter(stage, victim, "demo", 3600)
    await asyncio.sleep(1)
    killed = await kill(stage, victim, "holds the lock demo")
    await enter(stage, heir, "demo", 1)
    stage.say(f"==> {heir.name} holds it {time.monotonic() - killed:.1f} s later: "
              "whatever the patience, a holder's lease must run out")
    await revive(stage, victim)


async def crash(stage: Stage) -> int:
    if stage.options.nodes < 3:
        raise Failure(USAGE, "a majority must outlive the crash; use -n 3 or more")
    lease = 2 * stage.lease
    nodes = stage.cast(serve=True, lease=lease)
    patience = {"never": nodes[0], "100ms": nodes[1]}
    for setting, node in patience.items():
        node.words += ["--patience", setting]

    async def once() -> None:
        await asyncio.sleep(0.5)
        await kill_bystander(stage, nodes[-1], patience)
        await kill_holder(stage, nodes[-1], nodes[1])

    async def again_and_again() -> None:
        while True:
            await once()
            await asyncio.sleep(3)

    async def script() -> None:
        await stage.start(*nodes)
        await stage.ready(*nodes)
        repeats = stage.dashboard or stage.options.duration
        await (stage.run_for(None, again_and_again()) if repeats else once())

    stage.say(f"{nodes[0].name} waits for every reply, as in the paper. {nodes[1].name} passes over a silent "
              f"member, under ricart-agrawala. The lease is {lease:.1f} s.")
    return await stage.watch(nodes, script())
