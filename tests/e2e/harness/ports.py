"""Ports that no other test is using, in this run or another."""
import random
import socket

EVENTS = 1000  # a node publishes on its port plus this

# Below the ephemeral range, where a dialling socket can connect to itself. Odd thousands are for events, and
# tests/unit/client has the ports from 31000 on.
CANDIDATES = [port for port in range(12000, 30000) if port // EVENTS % 2 == 0]


def reserve():
    """Returns a port, and a socket that keeps other tests off it until it is closed or its process dies."""
    for port in random.SystemRandom().sample(CANDIDATES, 1000):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0raa-port-{port}")
            for needed in (port, port + EVENTS):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", needed))
            return port, claim
        except OSError:
            claim.close()
    raise RuntimeError("no free port")
