"""How long a busy lock stands still when one of three members fails. Its clients are on a fourth host, and
contend through all three."""
import signal
import subprocess
import time
from argparse import Namespace
from collections.abc import Sequence

from failures import FAULTS, RETRYING_CLIENT
from hosts import Switch
from peers import Ensemble, Etcd, ZooKeeper
from rounds import Argv, BenchError, run_round
from servers import CLIENT, Build, Group, Keys, Servers, say, succeeds

LEASE = "5s"
CLIENTS = 6
Pauses = dict[str, dict[str, float]]  # in ms, by case and by system


def pause(switch: Switch, members: Sequence["subprocess.Popen[bytes]"], victim: int, fault: str,
          clients: Sequence[Argv]) -> float:
    def strike() -> None:
        time.sleep(1 + victim / 6)  # so that the turns meet the renewals at different moments
        if fault == "partition":
            return switch.isolate(switch.hosts[victim])
        members[victim].send_signal(signal.SIGKILL if fault == "kill -9" else signal.SIGSTOP)

    return run_round([[*switch.hosts[3].prefix, *client] for client in clients], 3.5, strike).idle_ms


def lists_of(addresses: list[str]) -> list[str]:
    """For each client, all the members, with its own first."""
    return [",".join(addresses[nth % 3:] + addresses[:nth % 3]) for nth in range(CLIENTS)]


class Raa:
    def __init__(self, servers: Servers, build: Build, keys: Keys) -> None:
        self.servers, self.switch = servers, Switch(servers, 4)
        self.group = Group(servers, build, 3, "--lease", LEASE, *keys.options, hosts=self.switch.hosts[:3])
        self.with_key = [*build.library, f"RAA_KEY_FILE={keys.files[0]}"]

    def pause(self, victim: int, fault: str) -> float:
        self.group.wait_ready()
        clients = [[*self.with_key, CLIENT, "lock", nodes, "bench"]
                   for nodes in lists_of(self.group.addresses)]
        took = pause(self.switch, self.group.nodes, victim, fault, clients)
        self.group.kill()
        return took

    def pause_behind(self, *waiter: str) -> float:
        """The first member is killed with that command waiting there, and the lock is released at once."""
        self.group.wait_ready()
        raa, sockets = self.group.build.raa, self.group.sockets

        def shows(text: bytes) -> bool:
            return text in subprocess.check_output([raa, "status", "--node", sockets[1], "bench"])

        holder = self.servers.start(raa, "lock", "--node", sockets[1], "bench", "sleep", 60)
        self.servers.wait_until(lambda: shows(b"sleep"), "the holder")
        self.servers.start(raa, waiter[0], "--node", sockets[0], "--label", "doomed", *waiter[1:])
        self.servers.wait_until(lambda: shows(b"doomed"), "the waiter")
        self.group.nodes[0].kill()
        holder.terminate()
        struck = time.monotonic()
        if not succeeds(*self.switch.hosts[3].prefix, *self.with_key, raa, "lock", "--node",
                        self.group.addresses[2], "bench", "true"):
            raise BenchError("`raa lock` failed behind a dead member's waiter")
        return (time.monotonic() - struck) * 1e3


def peer_pause(kind: type[Ensemble], fault: str, leads: bool) -> float:
    with Servers() as servers:
        switch = Switch(servers, 4)
        ensemble = kind(servers, switch.hosts[:3])
        clients = [[*RETRYING_CLIENT, kind.name.lower(), members] for members in lists_of(ensemble.addresses)]
        took = pause(switch, ensemble.members, (ensemble.leader() + (not leads)) % 3, fault, clients)
    return took


def measure_busy(options: Namespace) -> Pauses:
    say("measuring busy")
    build = options.builds[0]
    with Servers() as servers:
        keys = Keys(servers, build)
        # Started together, to wait out one lease and not eleven.
        groups = [Raa(servers, build, keys) for _ in range(3 * len(FAULTS) + 2)]
        pauses = {fault: {"raa": max(groups.pop().pause(victim, fault) for victim in range(3))}
                  for fault in FAULTS}
        pauses["kill -9, with a local waiter"] = {"raa": groups.pop().pause_behind("lock", "bench", "true")}
        pauses["kill -9, with a durable waiter"] = {
            "raa": groups.pop().pause_behind("acquire", "bench", "--ttl", "1s")}
    peers: list[type[Ensemble]] = [Etcd, ZooKeeper]
    for kind in (kind for kind in peers if kind.name.lower() in options.peers):
        for fault in FAULTS:
            say(f"measuring busy: {fault} in {kind.name}")
            for role in ("leader", "follower"):
                pauses[fault][f"{kind.name}'s {role}"] = peer_pause(kind, fault, role == "leader")
    return pauses
