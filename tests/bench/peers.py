"""Redis, ZooKeeper and etcd: their servers, and their clients at their best."""
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from rounds import Argv, run_round
from servers import LOOPBACK, TOOLS, Host, Servers, free_port, program, say, succeeds

PEER_CLIENT = TOOLS / "raa_bench_peer"
Choice = TypeVar("Choice")


def best_of(choices: Iterable[Choice], clients: Callable[[Choice], Sequence[Argv]], seconds: float) -> Choice:
    return max(choices, key=lambda choice: run_round(clients(choice), seconds).rate)


def answers(host: Host, address: str, question: str, answer: str, lines: int = 1) -> bool:
    return succeeds(*host.prefix, "timeout", 5, "bash", "-c",
                    'exec 3<>"/dev/tcp/${0/://}" && echo "$1" >&3 && head -n "$3" <&3 | grep -q "$2"',
                    address, question, answer, lines)


class Redis:
    """With several servers, Redlock."""

    def __init__(self, servers: Servers, hosts: Sequence[Host]) -> None:
        self.name = "Redis" if len(hosts) == 1 else "Redlock"
        self.addresses = []
        for host in hosts:
            port = free_port()
            servers.start(*host.prefix, program("redis-server"), "--bind", host.ip, "--port", port,
                          "--save", "", "--protected-mode", "yes" if host == LOOPBACK else "no")
            self.addresses.append(f"{host.ip}:{port}")
            servers.wait_until(lambda: answers(host, self.addresses[-1], "PING", "PONG"), "Redis")

    def client(self, name: str = "bench", pause_us: int = 0, host: Host = LOOPBACK) -> Argv:
        return [*host.prefix, PEER_CLIENT, "redis", name, pause_us, *self.addresses]

    def rivals(self, hosts: Sequence[Host], pauses_us: Iterable[int], seconds: float) -> list[Argv]:
        """A Redis lock has no queue, so waiters poll. They get the pause that gives the most hand-overs."""
        def clients(pause_us: int) -> list[Argv]:
            return [self.client(pause_us=pause_us, host=host) for host in hosts]

        best = best_of(pauses_us, clients, seconds)
        say(f"{self.name} does best with a mean pause of {best} µs between tries")
        return clients(best)


class Ensemble:
    """A server on each host, and a client beside each. The first host does not start as the leader."""
    name: str

    def __init__(self, servers: Servers, hosts: Sequence[Host]) -> None:
        self.servers, self.hosts = servers, hosts
        self.addresses = [f"{host.ip}:{free_port()}" for host in hosts]
        self.members = [servers.start(*host.prefix, *argv) for host, argv in zip(hosts, self._commands())]
        for member in range(len(hosts)):
            self.wait_for(member)
        self.clients: list[Argv] = [[*host.prefix, *self._client(), address]
                                    for host, address in zip(hosts, self.addresses)]

    def wait_for(self, member: int) -> None:
        self.servers.wait_until(lambda: self._serves(self.hosts[member], self.addresses[member]), self.name)

    def leader(self) -> int:
        return len(self.hosts) - 1

    def _commands(self) -> Iterable[Argv]:
        raise NotImplementedError

    def _serves(self, host: Host, address: str) -> bool:
        raise NotImplementedError

    def _client(self) -> Argv:
        raise NotImplementedError


class ZooKeeper(Ensemble):
    """Of fresh servers, a majority elects its highest number."""
    name = "ZooKeeper"

    def __init__(self, servers: Servers, hosts: Sequence[Host]) -> None:
        super().__init__(servers, hosts)
        servers.start(*hosts[0].prefix, sys.executable, "-B", Path(__file__).with_name("zookeeper_nudge.py"),
                      ",".join(self.addresses))

    def _commands(self) -> Iterable[Argv]:
        ensemble = [f"server.{number}={host.ip}:{free_port()}:{free_port()}"
                    for number, host in enumerate(self.hosts, 1)]
        for number, address in enumerate(self.addresses, 1):
            ip, port = address.split(":")
            home = self.servers.dir / f"zookeeper{number}"
            home.mkdir()
            (home / "myid").write_text(str(number))
            (home / "zoo.cfg").write_text("\n".join([
                "tickTime=2000", "initLimit=20", "syncLimit=5", f"dataDir={home}", f"clientPort={port}",
                f"clientPortAddress={ip}", "admin.enableServer=false", "forceSync=no", "skipACL=yes",
                "preAllocSize=4096", *ensemble]))
            yield [program("java"), "-Xms256m", "-Xmx256m", "-XX:+UseSerialGC", "-cp",
                   "/usr/share/java/zookeeper.jar", "org.apache.zookeeper.server.quorum.QuorumPeerMain",
                   home / "zoo.cfg"]

    def leader(self) -> int:
        return next(member for member, (host, address) in enumerate(zip(self.hosts, self.addresses))
                    if answers(host, address, "srvr", "Mode: leader", 20))

    def _serves(self, host: Host, address: str) -> bool:
        return answers(host, address, "srvr", "Zookeeper version")

    def _client(self) -> Argv:
        return [PEER_CLIENT, "zookeeper"]

    def warm_up(self, seconds: float) -> None:
        say(f"warming ZooKeeper up for {seconds:g} s")
        run_round(self.clients, seconds)


class Etcd(Ensemble):
    name = "etcd"

    def __init__(self, servers: Servers, hosts: Sequence[Host]) -> None:
        super().__init__(servers, hosts)
        etcdctl = [*map(str, hosts[-1].prefix), program("etcdctl"), "--endpoints", ",".join(self.addresses)]
        statuses = json.loads(subprocess.check_output([*etcdctl, "endpoint", "status", "-w", "json"]))
        last = next(it["Status"] for it in statuses if it["Endpoint"] == self.addresses[-1])
        subprocess.check_output([*etcdctl, "move-leader", f"{last['header']['member_id']:x}"])

    def _commands(self) -> Iterable[Argv]:
        peers = [f"http://{host.ip}:{free_port()}" for host in self.hosts]
        cluster = ",".join(f"etcd{number}={peer}" for number, peer in enumerate(peers))
        for number, (address, peer) in enumerate(zip(self.addresses, peers)):
            client = f"http://{address}"
            yield [program("etcd"), "--name", f"etcd{number}", "--initial-cluster", cluster,
                   "--listen-client-urls", client, "--advertise-client-urls", client,
                   "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]

    def _serves(self, host: Host, address: str) -> bool:
        return succeeds(*host.prefix, program("etcdctl"), "--endpoints", address, "endpoint", "health")

    def _client(self) -> Argv:
        return [TOOLS / "raa_bench_etcd"]
