"""A producer and a consumer with no lock between them (Reed and Kanodia 1979)."""
import asyncio
import itertools
from datetime import datetime

from stage import Failure, Node, Stage


async def producer_consumer(stage: Stage) -> int:
    nodes = stage.cast(serve=True)
    producer, consumer = nodes[0], nodes[-1]
    size = stage.options.slots
    slots = [stage.dir / f"slot-{index}" for index in range(size)]
    received: list[str] = []

    def tell(node: Node, text: str) -> None:
        """Among the monitor's lines, and like them."""
        if not stage.dashboard:
            stage.say(f"{datetime.now().time().isoformat('milliseconds')}  {node.name}  {text}")

    async def work(item: int, slow_first: bool) -> None:
        """The two take turns at being the slower, so that the ring fills and drains."""
        await asyncio.sleep(0.6 if (item // (2 * size + 2) % 2 == 0) == slow_first else 0.15)

    async def produce() -> None:
        for i in itertools.count(1):
            await stage.raa("eventcount", "await", "EMPTY", i - size, node=producer)
            await work(i, slow_first=False)  # after the await, so that the monitor has told of that by now
            slots[i % size].write_text(f"item {i}")
            tell(producer, f"writes item {i} into slot {i % size}")
            await stage.raa("eventcount", "advance", "FULL", node=producer)

    async def consume() -> None:
        for i in itertools.count(1):
            await stage.raa("eventcount", "await", "FULL", i, node=consumer)
            await work(i, slow_first=True)
            received.append(slots[i % size].read_text())
            if received[-1] != f"item {i}":
                raise Failure(1, f"the consumer expected item {i} and found {received[-1]}")
            tell(consumer, f"reads item {i} from slot {i % size}")
            await stage.raa("eventcount", "advance", "EMPTY", node=consumer)

    async def script() -> None:
        await stage.start(*nodes)
        await stage.ready(*nodes)
        await stage.run_for(stage.unless_watched(12), produce(), consume())

    stage.say(f"For item i, the producer on {producer.name} awaits EMPTY at i-{size} and advances FULL;\n"
              f"the consumer on {consumer.name} awaits FULL at i and advances EMPTY.")
    code = await stage.watch(nodes, script())
    stage.say(f"Items that crossed the ring of {size}, once each and in order: {len(received)}")
    return code
