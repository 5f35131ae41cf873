"""Nodes, and groups of them."""
import json
from signal import SIGUSR2

from .process import BUILD, PATIENCE, RAA, wait_until

# A node reports a member that takes longer than its patience to answer a try as silent, and the try exits 69.
# A loaded machine can stall a live member for longer than the default, so a group that is to answer tries
# with "busy" gets these options. A wait that is to run out must be long enough for the same reason.
PATIENT = ("--patience", "5s")
BRIEF_WAIT = 0.7  # seconds


class Node:
    """One member, through all its restarts. `options` and `peers` may be changed between them."""

    def __init__(self, lab, options, loop, state, host):
        self.lab, self.loop, self.host = lab, loop, host
        self.port = lab.port()
        self.address = f"{host.ip if host else 'localhost'}:{self.port}"
        self.listen = self.address if host else self.port
        self.socket = lab.dir / f"{self.port}.sock"
        self.state_dir = lab.dir / f"{self.port}.state" if state else None
        self.options = list(options)
        self.peers = []
        self.process = None  # the latest

    def start(self, *more_options, **popen):
        """Does not wait until it is ready."""
        argv = [RAA, *([] if self.loop else ["serve"])]
        argv += ["-l", self.listen, "--socket", self.socket]
        if self.state_dir:
            argv += ["--state-dir", self.state_dir]
        self.process = self.lab.start(*argv, *self.options, *more_options, *self.peers,
                                      host=self.host, **popen)
        return self

    def stop(self):
        return self.process.stop()

    def hand_over(self):
        """Stops it, leaving its clients' holds to a successor."""
        return self.process.stop(SIGUSR2)

    def kill(self):
        self.process.kill()

    def freeze(self):
        self.process.freeze()

    def thaw(self):
        self.process.thaw()

    def restart(self, *more_options):
        """Kills it if it still runs."""
        self.kill()
        return self.start(*more_options)

    def start_client(self, *words, env=None, build=BUILD, **how):
        """Starts `raa WORDS...` against this node."""
        return self.lab.start(build / "raa", *words, env={"RAA_NODE": self.socket} | (env or {}), **how)

    def client(self, *words, env=None, build=BUILD, **how):
        """Runs `raa WORDS...` against this node to its end."""
        return self.lab.run(build / "raa", *words, env={"RAA_NODE": self.socket} | (env or {}), **how)

    def status(self):
        return json.loads(self.client("status", "--json").out)

    def drops(self):
        """How many peers its latest process has dropped."""
        return self.process.out.count(" drops ")

    def wait_ready(self, timeout=PATIENCE):
        def ready():
            assert self.process.running, f"{self.address} ended with {self.process.code}"
            return self.client("status", "--wait", "1s").code == 0

        wait_until(ready, f"{self.address} to be ready", timeout)
        return self


class Group(list):
    """Its nodes, in the order of their addresses. Each lists all as its peers."""

    def __init__(self, nodes):
        super().__init__(sorted(nodes, key=lambda node: node.address))
        for node in self:
            node.peers = self.addresses

    @property
    def addresses(self):
        return [node.address for node in self]

    def start(self):
        for node in self:
            node.start()
        return self

    def wait_ready(self, timeout=PATIENCE):
        for node in self:
            node.wait_ready(timeout)
        return self

    def stop(self):
        """Returns the exit codes."""
        return [node.stop() for node in self]
