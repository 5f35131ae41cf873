"""What clients wait when members fail."""
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rounds import BenchError, run_round
from servers import RAA, Group, Host, Servers, succeeds

RETRYING_CLIENT = [sys.executable, "-B", Path(__file__).with_name("retrying_client.py")]
FAULTS = ["kill -9", "SIGSTOP", "partition"]


def pause_after_killing(member: "subprocess.Popen[bytes]", client: Sequence[object], seconds: float) -> float:
    def strike() -> None:
        time.sleep(seconds / 4)
        member.kill()
        member.wait()

    return run_round([client], seconds, strike).longest_ms


def raa_pauses(lease: str, seconds: float) -> list[float]:
    """With retention a lone client would ask nobody. There is no leader, so each turn has a fresh group."""
    with Servers() as servers:
        groups = [Group(servers, 3, "--lease", lease, "--no-retention") for _ in range(3)]
        for group in groups:
            group.wait_ready()
        pauses = [pause_after_killing(group.nodes[turn], group.client((turn + 1) % 3), seconds)
                  for turn, group in enumerate(groups)]
    return pauses


def peer_pauses(name: str, seconds: float) -> list[float]:
    """One ensemble, whose members come back, so that one of the turns kills the leader."""
    with Servers() as servers:
        etcd = name == "etcd"
        addresses = servers.etcd() if etcd else [str(port) for port in servers.zookeeper()]
        pauses = []
        for turn, member in enumerate(list(servers.started)):
            client = [*RETRYING_CLIENT, name, addresses[(turn + 1) % 3]]
            pauses.append(pause_after_killing(member, client, seconds))
            servers.start_again(member)
            (servers.wait_for_etcd if etcd else servers.wait_for_zookeeper)(addresses[turn])
    return pauses


class Partition:
    """Two network namespaces on one cable."""

    def __init__(self, servers: Servers) -> None:
        keepers = [servers.start("unshare", "--net", "sh", "-c", "echo; exec sleep infinity",
                                 stdout=subprocess.PIPE) for _ in range(2)]
        if not all(keeper.stdout and keeper.stdout.readline() for keeper in keepers):
            raise BenchError("cannot make network namespaces")
        self.sides = [Host(f"10.77.0.{number}", ["nsenter", "--target", keeper.pid, "--net"])
                      for number, keeper in enumerate(keepers, 1)]
        self._run(self.sides[0], f"ip link add eth0 type veth peer name eth0 netns {keepers[1].pid}")
        for side in self.sides:
            self._run(side, f"ip address add {side.ip}/24 dev eth0; ip link set eth0 up; ip link set lo up")

    @staticmethod
    def _run(side: Host, script: str) -> None:
        if not succeeds(*side.prefix, "sh", "-ec", script):
            raise BenchError(f"`{script}` failed in a network namespace; it needs iproute2 and nftables")

    def cut(self) -> None:
        for side in self.sides:
            self._run(side, "nft 'table ip cut { chain input { type filter hook input priority 0; "
                            "iifname eth0 drop; }; }'")


@dataclass
class Outcome:
    looping_ms: float  # the longest wait of clients that loop on the other nodes
    used_ms: float  # for a lock that a failed node used a second before, with the start of `raa lock`
    entries: int
    growth_mb: float  # of the node that grew most, from a quarter of a lease after the fault to a whole one


class Failure:
    """The largest minority of a group fails, and the others' clients loop until it has been dropped."""

    def __init__(self, servers: Servers, size: int, fault: str, lease: str) -> None:
        self.fault, self.failing = fault, size // 2
        self.name = f"{fault} of {self.failing} of {size}, lease {lease}"
        self.partition = Partition(servers) if fault == "partition" else None
        sides = self.partition.sides if self.partition else []
        hosts = sides[:1] * self.failing + sides[1:] * (size - self.failing)
        self.group = Group(servers, size, "--lease", lease, "--insecure", hosts=hosts)

    def _lock(self, node: int, name: str) -> float:
        asked = time.monotonic()
        if not succeeds(RAA, "lock", "--node", self.group.sockets[node], name, "true"):
            raise BenchError(f"`raa lock` failed during {self.name}")
        return (time.monotonic() - asked) * 1e3

    def _strike(self) -> None:
        if self.partition:
            return self.partition.cut()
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
        for node in self.group.nodes:
            node.kill()
        growth = max(after - before for before, after in zip(*sizes))
        return Outcome(done.longest_ms, max(used), done.entries, growth / 1e6)


def measure_failures(lease: str, only_last: bool, say: Callable[[str], None]) -> dict[str, Outcome]:
    cases = [] if only_last else [(size, fault, "5s") for size in (3, 5) for fault in FAULTS]
    if cases and os.geteuid() != 0:
        say("partitions need root, and are left out")
        cases = [case for case in cases if case[1] != "partition"]
    with Servers() as servers:
        outcomes = {}
        # Started together, to wait out one lease and not seven.
        for failure in [Failure(servers, *case) for case in (*cases, (3, "SIGSTOP", lease))]:
            say(f"measuring {failure.name}")
            outcomes[failure.name] = failure.measure()
    return outcomes
