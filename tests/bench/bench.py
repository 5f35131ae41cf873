"""raa beside Redis, Redlock, ZooKeeper, flock and etcdctl lock, in one run on loopback."""
import argparse
import os
import re
import signal
import sys
import time
from pathlib import Path

from failures import measure_failures, peer_pauses, raa_pauses
from report import print_algorithms, print_failures, print_pauses, print_rates, print_targets
from rounds import Argv, BenchError, Series, interleave, run_round
from servers import CLIENT, PEER_CLIENT, RAA, Group, Servers, program, succeeds

ROWS = ["handover", "single", "no-retention", "monitor", "curve", "history", "command", "clients", "names",
        "idle", "pause", "failures", "algorithms"]
PEERS = ["redis", "redlock", "zookeeper", "flock", "etcd"]
ALGORITHMS = ["ricart-agrawala", "lamport", "maekawa", "central"]

# The options of the group that a row has to itself. With retention, a small ring of names would ask nobody.
GROUPS: dict[str, list[str]] = {"plain": [], "monitor": [], "no-retention": ["--no-retention"],
                                "names": ["--no-retention"], "curve": ["--secret-file", "secret"],
                                "history": [], "no-history": ["--history-size", "0"]}

# A variant takes turns with what it is compared with.
MEASURED_WITH = {"monitor": "handover", "curve": "handover", "no-retention": "single"}

Contestants = dict[str, list[Argv]]


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./launch.sh bench", description=__doc__,
        epilog="A quick look: ./launch.sh bench --rows handover single --peers redis --rounds 3 "
               "--seconds 0.5 --lease 2s")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW",
                        help=f"of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, metavar="PEER",
                        help=f"of {', '.join(PEERS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=7, help="for each contestant (default: 7)")
    parser.add_argument("--seconds", type=float, default=1, help="of each round (default: 1)")
    parser.add_argument("--warm-up", type=float, default=70, help="seconds for ZooKeeper's JIT (default: 70)")
    parser.add_argument("--sizes", nargs="+", type=int, default=[3, 7, 13, 31], metavar="N",
                        help="for the row `algorithms` (default: 3 7 13 31)")
    parser.add_argument("--lease", default="10s", help="raa's, but for `algorithms` (default: 10s)")
    parser.add_argument("--quick", action="store_true",
                        help="3 rounds, 30 s of warm-up, and neither `failures` nor `algorithms`")
    parser.add_argument("--smoke", action="store_true", help="only check that raa's rows run")
    if parser.parse_args().quick:
        parser.set_defaults(rows=[row for row in ROWS if row not in ("failures", "algorithms")], rounds=3,
                            warm_up=30)
    if parser.parse_args().smoke:
        parser.set_defaults(rows=[row for row in ROWS if row not in ("clients", "names")], peers=["flock"],
                            rounds=1, seconds=0.1, sizes=[3], lease="2s")
    options = parser.parse_args()
    if options.rounds < 1 or not 0 < options.seconds < 3600:
        parser.error("give at least one round, of more than 0 and less than 3600 seconds")
    return options


def redis_contestants(name: str, ports: list[int], options: argparse.Namespace) -> Contestants:
    """A Redis lock has no queue, so waiters poll. They get the pause that gives the most hand-overs."""
    def clients(pause_us: int, count: int) -> list[Argv]:
        return [[PEER_CLIENT, "redis", pause_us, *ports]] * count

    contestants = {f"single: {name}": clients(0, 1)}
    if "handover" in options.rows:
        best = max((0, 25, 100, 400), key=lambda us: run_round(clients(us, 3), options.seconds / 2).rate)
        say(f"{name} does best with a mean pause of {best} µs between tries")
        contestants[f"handover: {name}"] = clients(best, 3)
    return contestants


def peer_contestants(servers: Servers, options: argparse.Namespace) -> Contestants:
    contestants: Contestants = {}
    if {"handover", "single"} & set(options.rows):
        for name, count in (("Redis", 1), ("Redlock", 3)):
            if name.lower() in options.peers:
                contestants |= redis_contestants(name, [servers.redis() for _ in range(count)], options)
    if "zookeeper" in options.peers and {"handover", "single", "no-retention"} & set(options.rows):
        clients: list[Argv] = [[PEER_CLIENT, "zookeeper", port] for port in servers.zookeeper()]
        say(f"warming ZooKeeper up for {options.warm_up:g} s")
        run_round(clients, options.warm_up)
        best = max(clients, key=lambda client: run_round([client], options.seconds / 2).rate)
        contestants |= {"handover: ZooKeeper": clients, "single: ZooKeeper": [best]}
    if "command" in options.rows and "flock" in options.peers:
        contestants["command: flock"] = [[CLIENT, "command", program("flock"), servers.dir / "x", "true"]]
    if "command" in options.rows and "etcd" in options.peers:
        contestants["command: etcdctl lock"] = [
            [CLIENT, "command", program("etcdctl"), "--endpoints", servers.etcd()[0], "lock", "x", "true"]]
    return contestants


def measure_idle(group: Group, seconds: float) -> tuple[float, float]:
    """Megabytes, and per cent of a core, of the node that takes most."""
    before = group.cpu_seconds()
    time.sleep(seconds)
    used = max(after - earlier for earlier, after in zip(before, group.cpu_seconds()))
    return max(group.resident_bytes()) / 1e6, 100 * used / seconds


def raa_contestants(groups: dict[str, Group]) -> Contestants:
    plain = groups["plain"]
    contestants: Contestants = {
        "handover: raa": plain.clients(3),
        "single: raa": plain.clients(1),
        "command: raa lock": [[CLIENT, "command", RAA, "lock", "--node", plain.sockets[0], "x", "true"]],
        "clients: 30": plain.clients(30),
        "clients: 300": plain.clients(300),
    }
    for row, name, count in (("monitor", "handover: raa with a monitor", 3),
                             ("curve", "handover: raa with CURVE", 3),
                             ("history", "history: and metrics", 3),
                             ("no-history", "history: neither", 3),
                             ("no-retention", "single: raa --no-retention", 1)):
        if row in groups:
            contestants[name] = groups[row].clients(count)
    if "names" in groups:
        for count in (1000, 10_000):
            contestants[f"names: {count:,}"] = [[CLIENT, "names", groups["names"].sockets[0], count]]
    return contestants


def side_by_side(servers: Servers, options: argparse.Namespace) -> None:
    rows = set(options.rows)
    if not succeeds(RAA, "keygen", servers.dir / "secret"):
        raise BenchError(f"{RAA} does not run; `./launch.sh bench` builds it")
    wanted = rows | {"plain"} | ({"no-history"} if "history" in rows else set())
    groups = {row: Group(servers, 3, "--lease", options.lease, *extra, metrics=row == "history")
              for row, extra in GROUPS.items() if row in wanted}
    for group in groups.values():
        group.wait_ready()
    monitor = groups["monitor"].watch() if "monitor" in rows else None
    if "history" in rows:
        groups["history"].keep_scraping()
    idle = measure_idle(groups["plain"], 10 * options.seconds) if "idle" in rows else None
    contestants = raa_contestants(groups) | peer_contestants(servers, options)

    results: dict[str, Series] = {}
    for row in (row for row in ROWS if row in {MEASURED_WITH.get(asked, asked) for asked in rows}):
        if entrants := {name: clients for name, clients in contestants.items() if name.startswith(f"{row}:")}:
            say(f"measuring {row}")
            results |= interleave(entrants, options.rounds, options.seconds)
    if "history" in rows and not all("\nraa_history_fault 0" in page for page in groups["history"].scrape()):
        raise BenchError("a node could not write its history, so that was not measured; make room in "
                         "/dev/shm")
    print_rates(results)
    print_targets(results, idle)

    if monitor:
        monitor.terminate()
        verdict = {0: "clean", 2: "incomplete"}.get(monitor.wait(60))
        if not verdict:
            raise BenchError(f"the monitor ended with {monitor.returncode}")
        print(f"\nThe monitor's verdict: {verdict}.")


def measure_algorithm(name: str, size: int, options: argparse.Namespace) -> list[tuple[float, float]]:
    """Its rate and its messages an entry: with one client, and with one on every node."""
    say(f"measuring {name} on {size} nodes")
    measured = []
    # One group at a time, or the others' heartbeats would be measured too. Each start waits out a lease, so
    # that is as short as the group's own heartbeats allow.
    with Servers() as servers:
        group = Group(servers, size, "--lease", max(2, size // 3), "-a", name, "--no-retention")
        group.wait_ready()
        for count in (1, size):
            before = group.messages()
            series = Series(run_round(group.clients(count), options.seconds / 2)
                            for _ in range(min(options.rounds, 3)))
            entries = sum(one.entries for one in series)
            measured.append((series.median(), (group.messages() - before) / entries))
    return measured


def measure_pauses(options: argparse.Namespace) -> dict[str, list[float]]:
    say("measuring pause")
    seconds = 3 * options.seconds
    peers = [name for name in ("etcd", "ZooKeeper") if name.lower() in options.peers]
    return {"raa": raa_pauses(options.lease, seconds),
            **{name: peer_pauses(name.lower(), seconds) for name in peers}}


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, Linux "
          f"{os.uname().release}; medians of {options.rounds} rounds of {options.seconds:g} s.", flush=True)
    try:
        if set(options.rows) - {"pause", "failures", "algorithms"}:
            with Servers() as servers:
                side_by_side(servers, options)
        if "pause" in options.rows:
            print_pauses(measure_pauses(options))
        if "failures" in options.rows:
            print_failures(measure_failures(options.lease, options.smoke, say))
        if "algorithms" in options.rows:
            print_algorithms({size: {name: measure_algorithm(name, size, options) for name in ALGORITHMS}
                              for size in sorted(options.sizes)})
    except BenchError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
