"""A group's secret, and keys for its remote clients."""
import contextlib

import msgpack
import zmq
from zmq.utils import z85

from .process import PATIENCE, RAA, wait_until
from .wire import framed


class Keys:
    """Give `options` to the nodes."""

    def __init__(self, lab):
        self._lab = lab
        self.secret, self.list = lab.dir / "secret", lab.dir / "clients"
        lab.run(RAA, "keygen", self.secret, check=True)
        self.list.touch()
        self.options = ["--secret-file", self.secret, "--clients", self.list]

    def make(self, name, *options, listed=True):
        key = Key(self._lab, self._lab.dir / f"{name}.key")
        key.line = self._lab.run(RAA, "keygen", "--client", name, "--secret-file", self.secret, *options,
                                 key.path, check=True).out
        if listed:
            self.list.write_text(self.list.read_text() + key.line)
        return key

    def replace(self, key, group):
        """Lists a new key, puts it in the place of that one's file, and unlists the old key."""
        def admitted(count):
            return [node.process.out.count(f"admits remote clients with {count} key") for node in group]

        def change_list(text):
            count = len(text.splitlines())
            before = admitted(count)
            self.list.write_text(text)
            wait_until(lambda: all(now > then for now, then in zip(admitted(count), before)), "the new list")

        new = self.make("new", listed=False)
        change_list(self.list.read_text() + new.line)
        new.path.replace(key.path)
        change_list(self.list.read_text().replace(key.line, ""))


class Key:
    def __init__(self, lab, path):
        self._lab, self.path, self.line = lab, path, None

    def at(self, *nodes, host=None):
        return Remote(self._lab, {"RAA_NODE": ",".join(node.address for node in nodes),
                                  "RAA_KEY_FILE": self.path}, host)

    def field(self, name):
        """In Z85."""
        lines = dict(line.split() for line in self.path.read_text().splitlines())
        return z85.encode(bytes.fromhex(lines[name]))

    @contextlib.contextmanager
    def dial(self, port, kind=zmq.DEALER, **options):
        """A ZeroMQ socket to a port on loopback."""
        secret = self.field("secret")
        options |= {"linger": 0, "rcvtimeo": PATIENCE * 1000, "curve_secretkey": secret,
                    "curve_publickey": zmq.curve_public(secret), "curve_serverkey": self.field("group")}
        with zmq.Context() as context, context.socket(kind) as connected:
            for name, value in options.items():
                setattr(connected, name, value)
            connected.connect(f"tcp://127.0.0.1:{port}")
            yield connected


class Remote:
    """Runs commands as a Node does, but with a key."""

    def __init__(self, lab, env, host):
        self._lab, self.env, self.host = lab, env, host

    def start_client(self, *words):
        return self._lab.start(RAA, *words, env=self.env, host=self.host)

    def client(self, *words, **how):
        return self._lab.run(RAA, *words, env=self.env, host=self.host, **how)


class Conversation:
    """The client protocol by hand, on a socket from Key.dial()."""

    def __init__(self, socket):
        self.socket, self._unread = socket, b""
        self.send(type="hello", version=1)

    def send(self, **message):
        self.socket.send(framed(**message))

    def receive(self, *types):
        """The next message of one of these types."""
        while True:
            self._unread = self._unread or self.socket.recv()
            end = 4 + int.from_bytes(self._unread[:4], "big")
            message, self._unread = msgpack.unpackb(self._unread[4:end]), self._unread[end:]
            if message["type"] in types:
                return message
