"""balancer.py PORT NODE...: a TCP load balancer that gives connections to the nodes in turn.

SIGUSR1 resets every connection. While the file `slow` exists, a new one waits the seconds that it names.
"""
import asyncio
import contextlib
import itertools
import signal
import socket
import struct
import sys
from pathlib import Path

nodes = itertools.cycle(node.split(":") for node in sys.argv[2:])
writers = set()


async def copy(reader, writer):
    writers.add(writer)
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
    writers.discard(writer)


async def serve(reader, writer):
    host, port = next(nodes)
    print("connection for", host, flush=True)
    with contextlib.suppress(OSError), contextlib.closing(writer):
        if Path("slow").exists():
            await asyncio.sleep(float(Path("slow").read_text()))
        from_node, to_node = await asyncio.open_connection(host, int(port))
        await asyncio.gather(copy(reader, to_node), copy(from_node, writer))


def reset():
    for writer in writers:
        with contextlib.suppress(OSError):
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                                                       struct.pack("ii", 1, 0))
        writer.transport.abort()


async def main():
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, reset)
    server = await asyncio.start_server(serve, "0.0.0.0", int(sys.argv[1]))
    print("listening", flush=True)
    await server.serve_forever()


asyncio.run(main())
