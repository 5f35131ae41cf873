"""What clients wait when members fail."""
import signal
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hosts import Switch, why_no_namespaces
from peers import Ensemble, Etcd, ZooKeeper
from rounds import BenchError, run_round
from servers import LOOPBACK, Build, Group, Servers, say, succeeds

RETRYING_CLIENT = [sys.executable, "-B", Path(__file__).with_name("retrying_client.py")]
FAULTS = ["kill -9", "SIGSTOP", "partition"]


def pause_after_killing(member: "subprocess.Popen[bytes]", client: Sequence[object], seconds: float) -> float:
    def strike() -> None:
        time.sleep(seconds / 4)
        member.kill()
        member.wait()

    return run_round([client], seconds, strike).longest_ms


def raa_pauses(build: Build, lease: str, seconds: float) -> list[float]:
    """With retention a lone client would ask nobody. There is no leader, so each turn has a fresh group."""
    with Servers() as servers:
        groups = [Group(servers, build, 3, "--lease", lease, "--no-retention") for _ in range(3)]
        for group in groups:
            group.wait_ready()
        pauses = [pause_after_killing(group.nodes[turn], group.client((turn + 1) % 3), seconds)
                  for turn, group in enumerate(groups)]
    return pauses


def peer_pauses(kind: type[Ensemble], seconds: float) -> list[float]:
    """One ensemble, whose members come back, so that one of the turns kills the leader."""
    with Servers() as servers:
        ensemble = kind(servers, [LOOPBACK] * 3)
        pauses = []
        for turn, member in enumerate(ensemble.members):
            client = [*RETRYING_CLIENT, kind.name.lower(), ensemble.addresses[(turn + 1) % 3]]
            pauses.append(pause_after_killing(member, client, seconds))
            servers.start_again(member)
            ensemble.wait_for(turn)
    return pauses


def measure_pauses(options: Namespace) -> dict[str, list[float]]:
    say("measuring pause")
    seconds = 4 * options.seconds
    peers: list[type[Ensemble]] = [Etcd, ZooKeeper]
    return {**{"raa" + build.tag: raa_pauses(build, options.lease, seconds) for build in options.builds},
            **{kind.name: peer_pauses(kind, seconds) for kind in peers if kind.name.lower() in options.peers}}


@dataclass
class Outcome:
    looping_ms: float  # the longest wait of clients that loop on the other nodes
    used_ms: float  # for a lock that a failed node used a second before, with the start of `raa lock`
    entries: int
    growth_mb: float  # of the node that grew most, from a quarter of a lease after the fault to a whole one


class Failure:
    """The largest minority of a group fails, and the others' clients loop until it has been dropped."""

    def __init__(self, servers: Servers, build: Build, size: int, fault: str, lease: str) -> None:
        self.fault, self.failing = fault, size // 2
        self.name = f"{fault} of {self.failing} of {size}, lease {lease}"
        self.switch = Switch(servers, 2) if fault == "partition" else None
        sides = self.switch.hosts if self.switch else []
        hosts = sides[:1] * self.failing + sides[1:] * (size - self.failing)
        self.group = Group(servers, build, size, "--lease", lease, hosts=hosts)

    def _lock(self, node: int, name: str) -> float:
        asked = time.monotonic()
        if not succeeds(self.group.build.raa, "lock", "--node", self.group.sockets[node], name, "true"):
            raise BenchError(f"`raa lock` failed during {self.name}")
        return (time.monotonic() - asked) * 1e3

    def _strike(self) -> None:
        if self.switch:
            return self.switch.isolate(self.switch.hosts[0])
        for node in self.group.nodes[:self.failing]:
            node.send_signal(signal.SIGKILL if self.fault == "kill -9" else signal.SIGSTOP)

    def measure(self) -> Outcome:
        self.group.wait_ready()
        lease = self.group.lease_seconds()
        failing, others = range(self.failing), range(self.failing, len(self.group.nodes))
        used: list[float] = []
        sizes: list[list[int]] = []

        def meanwhile() -> None:
            for node in failing:
                self._lock(node, f"used-{node}")
            time.sleep(1)
            self._strike()
            used.extend(self._lock(others[0], f"used-{node}") for node in failing)
            for part in (0.25, 0.75):
                time.sleep(part * lease)
                sizes.append(self.group.resident_bytes()[self.failing:])

        done = run_round([self.group.client(node) for node in others], 1.5 + 1.4 * lease, meanwhile)
        self.group.kill()
        growth = max(after - before for before, after in zip(*sizes))
        return Outcome(done.longest_ms, max(used), done.entries, growth / 1e6)


def measure_failures(build: Build, lease: str, only_last: bool) -> dict[str, Outcome]:
    cases = [] if only_last else [(size, fault, "5s") for size in (3, 5) for fault in FAULTS]
    if cases and (reason := why_no_namespaces()):
        print(f"\nSkipped partitions: {reason}.")
        cases = [case for case in cases if case[1] != "partition"]
    with Servers() as servers:
        outcomes = {}
        # Started together, to wait out one lease and not seven.
        for failure in [Failure(servers, build, *case) for case in (*cases, (3, "SIGSTOP", lease))]:
            say(f"measuring {failure.name}")
            outcomes[failure.name] = failure.measure()
    return outcomes
