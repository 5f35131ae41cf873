"""The demos in which nodes loop on one lock, under the dashboard."""
from stage import Node, Stage, spoken


async def loop(stage: Stage, nodes: list[Node], seconds: float | None) -> None:
    await stage.start(*nodes)
    await stage.ready(*nodes)
    await stage.run_for(seconds)


async def demo(stage: Stage) -> int:
    hold, rest = stage.times(hold=2, rest=5)
    nodes = stage.cast(*stage.loop(hold, rest), named=False)
    stage.say(f"Each node holds the lock 'demo' for {spoken(hold)} and rests for {spoken(rest)}. "
              "Ctrl-C stops them.")
    return await stage.watch(nodes, loop(stage, nodes, None))


async def contention(stage: Stage) -> int:
    nodes = stage.cast(*stage.loop(hold=0.4, rest=0))
    if not stage.options.rest:
        stage.say("Each node asks again as soon as it leaves, so all but one are always waiting.")
    return await stage.watch(nodes, loop(stage, nodes, stage.unless_watched(10)))


async def overlap(stage: Stage) -> int:
    algorithm = stage.options.algorithm or "none"
    nodes = stage.cast(algorithm=algorithm)
    for member, node in enumerate(nodes):
        node.words += stage.loop(hold=1, rest=1.5 + 0.4 * member)
    if algorithm == "none":
        stage.say("With `-a none` a node enters without asking anybody.")
    code = await stage.watch(nodes, loop(stage, nodes, stage.unless_watched(6)))
    if algorithm != "none" or len(nodes) == 1 or code > 1:
        return code
    stage.say("The monitor found the overlap and exited 1, as it should." if code else "No overlap was seen.")
    return 1 - code
