"""Rates on loopback."""
from argparse import Namespace

from peers import Etcd, Redis, ZooKeeper, best_of
from report import Results
from rounds import Argv, BenchError, Contestants, OwnNames, interleave
from servers import CLIENT, LOOPBACK, Build, Group, Keys, Servers, program, say

ROWS = ["handover", "single", "no-retention", "monitor", "curve", "remote", "history", "command", "clients",
        "names", "own-names", "idle"]

# A variant takes turns with what it is compared with.
MEASURED_WITH = {"monitor": "handover", "curve": "handover", "remote": "handover", "no-retention": "single"}

OWN_NAMES = [f"own-{number}" for number in range(64)]


def start_groups(servers: Servers, keys: Keys, build: Build, options: Namespace) -> dict[str, Group]:
    """A row whose options differ has a group to itself. With retention, few names would ask nobody."""
    kinds: dict[str, Argv] = {
        "plain": [], "monitor": [], "no-retention": ["--no-retention"], "names": ["--no-retention"],
        "own-names": ["--no-retention"], "curve": ["--secret-file", keys.secret], "remote": keys.options,
        "history": [], "no-history": ["--history-size", 0]}
    rows = {row for row in options.rows if build.can_run(row)}
    wanted = rows | {"plain"} | ({"no-history"} if "history" in rows else set())
    return {row: Group(servers, build, 3, "--lease", options.lease, *extra, metrics=row == "history")
            for row, extra in kinds.items() if row in wanted}


def raa_contestants(groups: dict[str, Group], keys: Keys) -> Contestants:
    plain = groups["plain"]
    build = plain.build
    contestants: Contestants = {
        "handover: raa": plain.clients(3),
        "single: raa": plain.clients(1),
        "command: raa lock": [
            [CLIENT, "command", build.raa, "lock", "--node", plain.sockets[0], "x", "true"]],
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
    if group := groups.get("remote"):
        contestants["handover: raa, remote clients"] = group.remote_clients(keys, [LOOPBACK] * 3)
    if group := groups.get("names"):
        for count in (1000, 10_000):
            contestants[f"names: {count:,}"] = [[*build.library, CLIENT, "names", group.sockets[0], count]]
    if group := groups.get("own-names"):
        contestants["own-names: raa --no-retention"] = OwnNames(
            group.client(index % 3, name) for index, name in enumerate(OWN_NAMES))
    return {name + build.tag: clients for name, clients in contestants.items()}


def peer_contestants(servers: Servers, rows: set[str], options: Namespace) -> Contestants:
    contestants: Contestants = {}
    trial = options.seconds / 2
    for peer, count in (("redis", 1), ("redlock", 3)):
        if peer in options.peers and rows & {"handover", "single", "own-names"}:
            redis = Redis(servers, [LOOPBACK] * count)
            contestants[f"single: {redis.name}"] = [redis.client()]
            contestants[f"own-names: {redis.name}"] = OwnNames(map(redis.client, OWN_NAMES))
            if "handover" in rows:
                rivals = redis.rivals([LOOPBACK] * 3, (0, 25, 100, 400), trial)
                contestants[f"handover: {redis.name}"] = rivals
    if "zookeeper" in options.peers and rows & {"handover", "single"}:
        zookeeper = ZooKeeper(servers, [LOOPBACK] * 3)
        zookeeper.warm_up(options.warm_up)
        contestants["handover: ZooKeeper"] = zookeeper.clients
        contestants["single: ZooKeeper"] = [best_of(zookeeper.clients, lambda client: [client], trial)]
    if "flock" in options.peers and "command" in rows:
        contestants["command: flock"] = [[CLIENT, "command", program("flock"), servers.dir / "x", "true"]]
    if "etcd" in options.peers and rows & {"handover", "command"}:
        etcd = Etcd(servers, [LOOPBACK] * 3)
        contestants["handover: etcd"] = etcd.clients
        contestants["command: etcdctl lock"] = [
            [CLIENT, "command", program("etcdctl"), "--endpoints", etcd.addresses[-1], "lock", "x", "true"]]
    return contestants


def measure_idle(groups: list[Group], seconds: float, results: Results) -> None:
    """Of each group's node that takes most."""
    for group in groups:
        results.costs["Idle node, % of a core" + group.build.tag] = 100 * max(group.cores_used(seconds))
        results.costs["Idle node, MB resident" + group.build.tag] = max(group.resident_bytes()) / 1e6


def measure_loopback(servers: Servers, options: Namespace, results: Results) -> None:
    rows = {MEASURED_WITH.get(row, row) for row in options.rows}
    keys = Keys(servers, options.builds[0])
    by_build = [start_groups(servers, keys, build, options) for build in options.builds]
    peers = peer_contestants(servers, rows, options)  # while the groups wait out their first lease
    contestants: Contestants = {}
    for groups in by_build:
        for group in groups.values():
            group.wait_ready()
        contestants |= raa_contestants(groups, keys)
    contestants |= peers
    monitors = {groups["monitor"].build: groups["monitor"].watch() for groups in by_build
                if "monitor" in groups}
    scraped = [groups["history"] for groups in by_build if "history" in groups]
    for group in scraped:
        group.keep_scraping()
    if "idle" in rows:
        measure_idle([groups["plain"] for groups in by_build], 10 * options.seconds, results)

    for row in (row for row in ROWS if row in rows):
        if entrants := {name: clients for name, clients in contestants.items() if name.startswith(f"{row}:")}:
            say(f"measuring {row}")
            results.rates |= interleave(entrants, options.rounds, options.seconds)
    if not all("\nraa_history_fault 0" in page for group in scraped for page in group.scrape()):
        raise BenchError("a node could not write its history, so that was not measured; make room in "
                         "/dev/shm")
    for build, monitor in monitors.items():
        monitor.terminate()
        verdict = {0: "clean", 2: "incomplete"}.get(monitor.wait(60))
        if not verdict:
            raise BenchError(f"the monitor ended with {monitor.returncode}")
        print(f"\nThe monitor's verdict{build.tag}: {verdict}.")
