"""What large groups cost, and many remote clients."""
import signal
import subprocess
import time
from argparse import Namespace

from report import Results, print_fleet
from rounds import BenchError
from servers import TOOLS, Build, Group, Keys, Servers, say

CLIENTS_TO_A_PROCESS = 50  # so that their descriptors fit the usual `ulimit -n`
DEPARTURES = {"SIGUSR2": signal.SIGUSR2, "SIGTERM": signal.SIGTERM, "kill -9": signal.SIGKILL}


def measure_members(build: Build, size: int, lease: str, seconds: float, results: Results) -> None:
    """A group that does not form, or does not last, misses its targets."""
    name = f"{size} members, " + (f"lease {lease}" if lease else "default lease")
    say(f"measuring {name}{build.tag}")
    ready = cores = float("inf")
    with Servers() as servers:
        started = time.monotonic()
        group = Group(servers, build, size, *(["--lease", lease] if lease else []))
        try:
            group.wait_ready()
        except BenchError as error:
            say(str(error).splitlines()[0])
        else:
            ready = time.monotonic() - started
            time.sleep(seconds / 5)
            used = sum(group.cores_used(seconds))
            if group.is_ready():
                cores = used
    results.costs[f"{name}: seconds until ready{build.tag}"] = ready
    results.costs[f"{name}: idle cores in all{build.tag}"] = cores


class Fleet:
    """Remote clients that each hold a lock, spread evenly over the first `spread` nodes.

    Each process has its own key.
    """

    def __init__(self, group: Group, keys: Keys, size: int, spread: int = 3) -> None:
        self.processes = []
        for first in range(0, size, CLIENTS_TO_A_PROCESS):
            nodes = [",".join(group.addresses[(client % spread + turn) % 3] for turn in range(3))
                     for client in range(first, min(first + CLIENTS_TO_A_PROCESS, size))]
            self.processes.append(group.servers.start(
                *group.build.library, f"RAA_KEY_FILE={keys.files[first // CLIENTS_TO_A_PROCESS]}",
                TOOLS / "raa_bench_holders", group.sockets[-1], f"fleet-{first}-", *nodes,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
        self.servers = group.servers
        self._answers()

    def _answers(self) -> list[bytes]:
        lines = [process.stdout.readline() if process.stdout else b"" for process in self.processes]
        if not all(lines):
            raise BenchError(f"a process of remote clients ended:\n{self.servers.last_output()}")
        return lines

    def lost(self) -> int:
        for process in self.processes:
            assert process.stdin
            process.stdin.write(b"\n")
        lost, overlaps = (sum(map(int, column)) for column in zip(*map(bytes.split, self._answers())))
        if overlaps:
            raise BenchError(f"a rival took {overlaps} locks that remote clients still held")
        return lost


def measure_fleet(build: Build, options: Namespace, results: Results) -> None:
    size = options.fleet
    say(f"measuring {size:,} remote clients{build.tag}")
    with Servers() as servers:
        keys = Keys(servers, build, count=-(-size // CLIENTS_TO_A_PROCESS))
        group = Group(servers, build, 3, "--lease", options.lease, *keys.options)
        group.wait_ready()
        # Long enough for a lock that is not renewed or reclaimed to move on.
        half = options.seconds if options.smoke else 1.5 * group.lease_seconds()
        idle_cores, idle_bytes = group.cores_used(half / 5), group.resident_bytes()
        fleet = Fleet(group, keys, size)
        phases: dict[str, tuple[float, float, float, float]] = {}
        for phase in ("three nodes", "one node killed"):
            if phases:
                group.nodes.pop(0).kill()
                del idle_cores[0], idle_bytes[0]
            cores, resident = sum(group.cores_used(half)), sum(group.resident_bytes())
            phases[phase + build.tag] = (resident, cores, (resident - sum(idle_bytes)) / size,
                                         (cores - sum(idle_cores)) / size)
            results.costs[f"Remote clients, {phase}: locks lost{build.tag}"] = fleet.lost()
    print_fleet(size, phases)


def measure_crowd(build: Build, options: Namespace, results: Results) -> None:
    """All clients use one node. After a signal it is started again, unless that was kill -9."""
    size = options.crowd
    for name, number in DEPARTURES.items():
        say(f"measuring {size:,} remote clients of a node that gets {name}{build.tag}")
        with Servers() as servers:
            keys = Keys(servers, build, count=-(-size // CLIENTS_TO_A_PROCESS))
            group = Group(servers, build, 3, "--lease", options.lease, *keys.options)
            group.wait_ready()
            lease = group.lease_seconds()
            fleet = Fleet(group, keys, size, spread=1)
            group.nodes[0].send_signal(number)
            group.nodes[0].wait(10 * lease)
            if number != signal.SIGKILL:
                servers.start_again(group.nodes[0])
            time.sleep(1.5 * lease)  # by then a lock that was not reclaimed has moved on
            results.costs[f"Remote clients of one node, {name}: locks lost{build.tag}"] = fleet.lost()
