"""Rates between hosts that are some way apart."""
import statistics
from argparse import Namespace
from collections.abc import Callable

from hosts import DelayLine
from peers import Ensemble, Etcd, Redis, ZooKeeper
from report import Results, print_distance
from rounds import Argv, Contestants, interleave
from servers import Build, Group, Host, Keys, Servers, say

# One way, in µs: from the first host to any other, and between the others.
DELAYS = {"0.5ms": (500, 500), "2ms": (2000, 2000), "far": (20_000, 500)}


class Field:
    """Six hosts. Each of the first three has a client, and a member of raa, ZooKeeper and etcd.

    The others are for what is not beside a client: Redis, remote clients, and a group with no far member.
    """

    def __init__(self, servers: Servers, options: Namespace) -> None:
        self.servers, self.options = servers, options
        self.line = DelayLine(servers, 6)
        self.hosts, self.others = self.line.hosts[:3], self.line.hosts[3:]
        self.keys = Keys(servers, options.builds[0])
        self.groups = [self._start_groups(build) for build in options.builds]
        self.redises = [Redis(servers, self.others[:count]) for peer, count in (("redis", 1), ("redlock", 3))
                        if peer in options.peers]
        self.ensembles: list[Ensemble] = []
        if "zookeeper" in options.peers:
            zookeeper = ZooKeeper(servers, self.hosts)
            zookeeper.warm_up(options.warm_up)
            self.ensembles.append(zookeeper)
        if "etcd" in options.peers:
            self.ensembles.append(Etcd(servers, self.hosts))
        for groups in self.groups:
            for group in groups.values():
                group.wait_ready()

    def _start_groups(self, build: Build) -> dict[str, Group]:
        def start(hosts: list[Host], *extra: object) -> Group:
            return Group(self.servers, build, 3, "--lease", self.options.lease, *extra, hosts=hosts)

        groups = {"raa": start(self.hosts)}
        if build.can_run("remote") and {"0.5ms", "2ms"} & set(self.options.rows):
            groups["remote"] = start(self.hosts, *self.keys.options)
        if build.can_run("far") and "far" in self.options.rows:
            impatient = ["--no-retention", "--patience", 0]
            groups |= {"impatient": start(self.hosts, *impatient), "near": start(self.others, *impatient)}
        return groups

    def _each_build(self, kind: str, name: str, clients: Callable[[Group], list[Argv]]) -> Contestants:
        return {name + groups[kind].build.tag: clients(groups[kind]) for groups in self.groups
                if kind in groups}

    def _polling(self, redis: Redis, hosts: list[Host], delay: int) -> list[Argv]:
        return redis.rivals(hosts, (0, delay // 2, delay, 2 * delay, 4 * delay), self.options.seconds / 2)

    def all_alike(self, delay: int) -> Contestants:
        return {**self._each_build("raa", "raa", lambda group: group.clients(3)),
                **self._each_build("remote", "raa, remote clients",
                                   lambda group: group.remote_clients(self.keys, self.others)),
                **{redis.name: self._polling(redis, self.hosts, delay) for redis in self.redises},
                **{ensemble.name: ensemble.clients for ensemble in self.ensembles}}

    def one_far(self, delay: int) -> Contestants:
        """No client or leader is on the far host. Redlock's client would wait for it, so it stays out."""
        return {**self._each_build("raa", "2 clients, raa", lambda group: group.clients(2)),
                **self._each_build("impatient", "2 clients, raa --patience 0", lambda it: it.clients(2)),
                **{"2 clients, Redis": self._polling(redis, self.hosts[1:], delay) for redis in self.redises
                   if redis.name == "Redis"},
                **{f"2 clients, {ensemble.name}": ensemble.clients[1:] for ensemble in self.ensembles},
                **self._each_build("impatient", "1 client, raa --patience 0", lambda it: it.clients(1)),
                **self._each_build("near", "1 client, raa --patience 0, all near", lambda it: it.clients(1))}


def measure_distance(servers: Servers, options: Namespace, results: Results) -> None:
    field = Field(servers, options)
    for row, (first, near) in DELAYS.items():
        if row not in options.rows:
            continue
        say(f"measuring {row}")
        load = field.groups[0].get("near", field.groups[0]["raa"]).clients(3)
        real = field.line.calibrate([first, *[near] * 5], load, options.seconds)
        far = field.line.measure(field.hosts[0], field.hosts[1], 5) if first != near else []
        contestants = field.one_far(near) if far else field.all_alike(near)
        rates = interleave({f"{row}: {name}": clients for name, clients in contestants.items()},
                           options.rounds, options.seconds)
        results.rates |= rates
        results.limits[row] = 1e6 / statistics.median(real)
        print_distance(rates, real, far)
