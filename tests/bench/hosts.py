"""Hosts in network namespaces, and a delay line between them."""
import os
import statistics
import subprocess
from collections.abc import Sequence

from rounds import Argv, BenchError, run_round
from servers import TOOLS, Host, Servers, succeeds

LINE = TOOLS / "raa_bench_line"


def why_no_namespaces() -> str | None:
    if os.geteuid() != 0:
        return "network namespaces need root"
    if not succeeds("unshare", "--net", "ip", "tuntap", "add", "mode", "tun"):
        return "a network namespace with a TUN device cannot be made here; it needs iproute2 and /dev/net/tun"
    return None


def make_hosts(servers: Servers, count: int) -> list[Host]:
    """Each lasts as long as its processes, and the machine's own network is untouched."""
    keepers = [servers.start("unshare", "--net", "sh", "-c", "echo; exec sleep infinity",
                             stdout=subprocess.PIPE) for _ in range(count)]
    if not all(keeper.stdout and keeper.stdout.readline() for keeper in keepers):
        raise BenchError("cannot make network namespaces")
    return [Host(f"10.77.0.{number}", keeper.pid) for number, keeper in enumerate(keepers, 1)]


def configure(host: Host, script: str) -> None:
    if not succeeds(*host.prefix, "sh", "-ec", script):
        raise BenchError(f"`{script}` failed in a network namespace; it needs iproute2 and nftables")


def bring_up(hosts: Sequence[Host]) -> None:
    for host in hosts:
        configure(host, f"ip address add {host.ip}/24 dev eth0; ip link set eth0 up; ip link set lo up")


class Switch:
    """Hosts on one bridge."""

    def __init__(self, servers: Servers, count: int) -> None:
        *self.hosts, self._bridge = make_hosts(servers, count + 1)
        configure(self._bridge, "ip link add br0 up type bridge")
        for host in self.hosts:
            configure(self._bridge, f"ip link add to{host.keeper} up master br0 type veth "
                                    f"peer name eth0 netns {host.keeper}")
        bring_up(self.hosts)

    def isolate(self, host: Host) -> None:
        """Its own interface stays up, so nobody is told."""
        configure(self._bridge, f"ip link set to{host.keeper} nomaster")


class DelayLine:
    """Hosts that reach each other only through line.cpp, at first with no delay. Times are one way, in µs."""

    def __init__(self, servers: Servers, count: int) -> None:
        self.hosts = make_hosts(servers, count)
        self._line = servers.start(LINE, "carry", *(host.keeper for host in self.hosts),
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._wait_for_answer()
        bring_up(self.hosts)

    def _wait_for_answer(self) -> None:
        if not (self._line.stdout and self._line.stdout.readline()):
            raise BenchError(f"{LINE} ended with {self._line.wait()}")

    def _set(self, delays: Sequence[float]) -> None:
        assert self._line.stdin
        self._line.stdin.write(" ".join(f"{max(delay, 0):.0f}" for delay in delays).encode() + b"\n")
        self._wait_for_answer()

    def measure(self, one: Host, other: Host, count: int) -> list[float]:
        argv = [LINE, "probe", one.keeper, other.keeper, other.ip, count]
        done = subprocess.run([str(word) for word in argv], capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchError(done.stderr.strip())
        return sorted(map(float, done.stdout.split()))

    def calibrate(self, delays: Sequence[float], load: Sequence[Argv], seconds: float) -> list[float]:
        """Gives each host its delay, less the line's own. Returns real ones between the last two hosts.

        It measures under load: an idle core wakes more slowly, which would flatter the rates.
        """
        def probe() -> list[float]:
            took: list[float] = []
            count = max(5, int(seconds * 1e6 / (2000 + delays[-1])))
            run_round(load, seconds, lambda: took.extend(self.measure(self.hosts[-2], self.hosts[-1], count)))
            return took

        self._set(delays)
        own = statistics.median(probe()) - delays[-1]
        self._set([delay - own for delay in delays])
        return probe()
