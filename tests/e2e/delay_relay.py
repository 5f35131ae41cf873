"""A TCP relay on loopback that delays every byte, as a long link does."""
import asyncio
import contextlib
import threading


class DelayRelay(threading.Thread):
    def __init__(self, port, to_port, delay):
        super().__init__()
        self._port, self._to_port, self._delay = port, to_port, delay
        self._done = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()

    def run(self):
        asyncio.run(self._serve())

    async def _serve(self):
        server = await asyncio.start_server(self._relay, "127.0.0.1", self._port)
        await asyncio.to_thread(self._done.wait)
        server.close()

    async def _relay(self, reader, writer):
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._to_port)
            with contextlib.closing(far_writer):
                await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        while data := await reader.read(65536):
            asyncio.get_running_loop().call_later(self._delay, writer.write, data)
        await asyncio.sleep(self._delay)
        writer.close()
