"""Two services that add to the file `counter` under a lock: a WSGI application, and as a program, asyncio."""
import asyncio
import contextlib
import random
import time
from pathlib import Path

import raa

counter, stop = Path("counter"), Path("stop")
lock = raa.Client().lock("counter")  # gunicorn forks its workers after this


def application(environ, start_response):
    with lock:
        value = int(counter.read_text())
        time.sleep(0.001)
        counter.write_text(str(value + 1))
    start_response("200 OK", [])
    return []


class Service:
    def __init__(self):
        self.dice = random.Random(1)
        self.added = self.timed_out = self.cancelled = 0

    async def add(self):
        value = int(counter.read_text())
        await asyncio.sleep(0.001)
        counter.write_text(str(value + 1))
        self.added += 1

    async def in_a_block(self):
        async with asyncio.timeout(self.dice.uniform(0, 0.05)), lock:
            await self.add()

    async def with_wait_for(self):
        try:
            await asyncio.wait_for(lock.acquire_async(), self.dice.uniform(0, 0.05))
            await self.add()
        finally:
            if lock.owned():
                lock.release()

    async def call_again_and_again(self):
        while not stop.exists():
            request = asyncio.create_task(self.dice.choice([self.in_a_block, self.with_wait_for])())
            asyncio.get_running_loop().call_later(self.dice.uniform(0, 0.1), request.cancel)
            try:
                await request
            except TimeoutError:
                self.timed_out += 1
            except asyncio.CancelledError:
                self.cancelled += 1

    async def run(self):
        await asyncio.gather(*(self.call_again_and_again() for _ in range(8)))
        print("done:", self.added, self.timed_out, self.cancelled, flush=True)
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Future()  # Its end would free a lock that it had left held.


if __name__ == "__main__":
    asyncio.run(Service().run())
