"""Speaking to a node by hand, to say what no raa program would."""
import contextlib
import io
import socket
import struct
import time

import msgpack
import pytest
import zmq

from .process import PATIENCE

NODE_PROTOCOL = 2
FRAME, INTRODUCE = 0, 1  # the kinds of a node's message
PING, PONG = 1, 2  # the kinds of a frame's body


def from_node(message):
    """The bytes of a node's message, which is a list of its kind and its fields."""
    return msgpack.packb({"v": NODE_PROTOCOL, "peer": message})


def incarnation(member, number):
    return struct.pack(">BQ", member, number)


def body_of(message, kind):
    """The fields of a frame's body, if the message is a frame of that kind."""
    return message[4][1:] if message[0] == FRAME and message[4][0] == kind else None


def framed(**message):
    body = msgpack.packb(message)
    return struct.pack(">I", len(body)) + body


class Connection:
    """To a node's Unix socket."""

    def __init__(self, node, hello=True):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(node.socket))
        self.socket.settimeout(PATIENCE)
        self._stream = self.socket.makefile("rb")
        self.greeting = None
        if hello:
            with contextlib.suppress(BrokenPipeError):  # refused already; the reason can still be read
                self.send(type="hello", version=1)
            self.greeting = self.receive()

    def send(self, **message):
        self.socket.sendall(framed(**message))

    def receive(self):
        """None at the end."""
        head = self._stream.read(4)
        return msgpack.unpackb(self._stream.read(*struct.unpack(">I", head))) if head else None

    def call(self, **message):
        self.send(**message)
        return self.receive()

    def acquire(self, lock, id=1):
        return self.call(type="acquire", id=id, lock=lock, mode="exclusive")

    def close(self):
        self._stream.close()
        self.socket.close()


@contextlib.contextmanager
def zmq_socket(kind, port, **options):
    """Connected to a port on loopback."""
    with zmq.Context() as context, context.socket(kind) as connected:
        for name, value in ({"linger": 0, "rcvtimeo": PATIENCE * 1000} | options).items():
            setattr(connected, name, value)
        connected.connect(f"tcp://127.0.0.1:{port}")
        yield connected


@contextlib.contextmanager
def listening_as(member):
    """A ROUTER on the port of a member that has ended, and a function that iterates over what it is sent."""
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        router.linger, router.rcvtimeo, router.rcvhwm = 0, PATIENCE * 1000, 1
        router.bind(f"tcp://127.0.0.1:{member.port}")

        def frames():
            # Heartbeats never stop, so the socket's own timeout would not end a wait.
            deadline = time.monotonic() + PATIENCE
            while time.monotonic() < deadline:
                first, *more = msgpack.Unpacker(io.BytesIO(router.recv_multipart()[1]))
                yield from [first["peer"], *more]
            pytest.fail("the awaited frame did not come")

        yield frames
