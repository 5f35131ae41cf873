"""A client by docs/reference/client-protocol.md, sharing no code with raa. It has one call open at a time."""
import itertools
import socket
import struct
import time

import msgpack


def now():
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Refused(Exception):
    """Its arguments are the node's error and text."""


class Client:
    def __init__(self, path, **hello):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(30)
        self.socket.connect(str(path))
        self.stream = self.socket.makefile("rb")
        self.ids = itertools.count(1)
        self.deadlines = {}  # of the holds, by id
        self.send("hello", **({"version": 1} | hello))
        self.lease = self.answer(None)["lease_us"] / 1e6

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, kind, **fields):
        body = msgpack.packb({"type": kind, **fields})
        self.socket.sendall(struct.pack(">I", len(body)) + body)

    def receive(self):
        header = self.stream.read(4)
        if not header:
            raise ConnectionResetError("the node closed the connection")
        return msgpack.unpackb(self.stream.read(struct.unpack(">I", header)[0]))

    def answer(self, call):
        while True:
            reply = self.receive()
            if reply["type"] in ("recalled", "lost"):
                self.deadlines.pop(reply["id"], None)
            elif reply["type"] == "failed" and reply["id"] in (0, call):
                raise Refused(reply["error"], reply["text"])
            elif reply.get("id") == call:
                return reply

    def call(self, kind, **fields):
        call = next(self.ids)
        self.send(kind, id=call, **fields)
        return self.answer(call)

    def acquire(self, lock, mode="exclusive", **fields):
        """Returns the hold's id and its token."""
        while True:
            asked = now()
            grant = self.call("acquire", lock=lock, mode=mode, **fields)
            deadline = asked + grant["span_us"] / 1e6
            if deadline - now() > 0.35 * self.lease:
                self.deadlines[grant["id"]] = deadline
                return grant["id"], grant["token"]
            self.send("release", id=grant["id"], unused=True)
            time.sleep(self.lease / 10)

    def renew(self):
        asked = now()
        until = asked + self.call("renew")["span_us"] / 1e6
        self.deadlines = {hold: max(deadline, until) for hold, deadline in self.deadlines.items()
                          if deadline > now()}

    def held(self, hold):
        return now() < self.deadlines.get(hold, 0)

    def release(self, hold):
        self.deadlines.pop(hold, None)
        self.send("release", id=hold)
