"""The targets, and the results as Markdown tables."""
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from failures import Outcome
from rounds import Series
from servers import OTHER

# What is compared; whose rate over whose; and the least that it should be, if there is a target.
RATIOS = [
    ("Hand-overs 0.5 ms apart, against one Redis", "0.5ms: raa", "0.5ms: Redis", 2.3),
    ("Hand-overs 0.5 ms apart, against one for each delay", "0.5ms: raa", "0.5ms", 0.75),
    ("Hand-overs 0.5 ms apart, against Redlock", "0.5ms: raa", "0.5ms: Redlock", None),
    ("Hand-overs 0.5 ms apart, against ZooKeeper", "0.5ms: raa", "0.5ms: ZooKeeper", None),
    ("Hand-overs 0.5 ms apart, against etcd", "0.5ms: raa", "0.5ms: etcd", None),
    ("1 client with a far member, against all near", "far: 1 client, raa --patience 0",
     "far: 1 client, raa --patience 0, all near", 0.8),
    ("Hand-overs, against ZooKeeper", "handover: raa", "handover: ZooKeeper", 10),
    ("Hand-overs, against Redlock", "handover: raa", "handover: Redlock", 2),
    ("Hand-overs, against one Redis", "handover: raa", "handover: Redis", 1),
    ("Remote hand-overs, against one Redis", "handover: raa, remote clients", "handover: Redis", None),
    ("Remote hand-overs, against ZooKeeper", "handover: raa, remote clients", "handover: ZooKeeper", None),
    ("1 client, against one Redis", "single: raa", "single: Redis", 3),
    ("1 client, --no-retention, against ZooKeeper", "single: raa --no-retention", "single: ZooKeeper", 6),
    ("64 clients on their own names, against Redlock", "own-names: raa --no-retention", "own-names: Redlock",
     2),
    ("64 HTTP clients on their own names, against etcd", "http, own names: raa", "http, own names: etcd", 2),
    ("1 HTTP client, against etcd", "http, one client: raa", "http, one client: etcd", None),
    ("HTTP hand-overs, against etcd", "http, hand-overs: raa", "http, hand-overs: etcd", None),
    ("HTTP hand-overs, against etcd's best recipe", "http, hand-overs: raa",
     "http, hand-overs: etcd's best recipe, over gRPC", None),
    ("Hand-overs with a monitor, against none", "handover: raa with a monitor", "handover: raa", 0.75),
    ("Hand-overs with CURVE, against none", "handover: raa with CURVE", "handover: raa", 0.75),
    ("Hand-overs with history and metrics, against neither", "history: and metrics", "history: neither", 0.9),
    ("raa lock, against flock", "command: raa lock", "command: flock", 1 / 1.8),
    ("raa lock, against etcdctl lock", "command: raa lock", "command: etcdctl lock", 2.5),
    ("300 clients, against 30", "clients: 300", "clients: 30", 1 / 1.5),
    ("10,000 names in use, against 1,000", "names: 10,000", "names: 1,000", 1 / 1.5),
]
MOST_COSTS = {
    "Idle node, MB resident": 12,
    "Idle node, % of a core": 0.5,
    "32 members, lease 2s: idle cores in all": 0.25,
    "64 members, default lease: seconds until ready": 30,
    "64 members, default lease: idle cores in all": 0.25,
    "Remote clients, three nodes: locks lost": 0,
    "Remote clients, one node killed: locks lost": 0,
    "Remote clients of one node, SIGUSR2: locks lost": 0,
    "Remote clients of one node, SIGTERM: locks lost": 0,
    "Remote clients of one node, kill -9: locks lost": 0,
}
LEAST_AGAINST_OTHER = 0.9
LONGEST_WAIT_MS = 250  # after a minority has failed, on a lock that it was not using


@dataclass
class Results:
    rates: dict[str, Series] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)  # of a row at a distance: one for each delay
    costs: dict[str, float] = field(default_factory=dict)  # where less is better


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print()
    for first, *rest in (header, rule, *rows):
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|", flush=True)


def spread(series: Series) -> str:
    return f"{min(one.rate for one in series):,.0f} to {max(one.rate for one in series):,.0f}"


def shares(series: Series) -> str:
    return f"{series.median('least_share'):.1%} to {series.median('most_share'):.1%}"


def cost(value: float) -> str:
    if value == float("inf"):
        return "not ready"
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"


def print_rates(rates: dict[str, Series]) -> None:
    print_table(["Work", "a second", "slowest to fastest round", "wait p50 µs", "p99 µs", "clients' shares"],
                [[name, f"{series.median():,.0f}", spread(series), f"{series.median('p50_us'):,.0f}",
                  f"{series.median('p99_us'):,.0f}", shares(series)] for name, series in rates.items()])


def print_distance(rates: dict[str, Series], delays: list[float], far: list[float]) -> None:
    delay = statistics.median(delays)
    print(f"\nThe line's real delay is {delay:,.0f} µs (p90 {delays[len(delays) * 9 // 10]:,.0f}), so one "
          f"for each delay is {1e6 / delay:,.0f} a second."
          + (f" The far host is {statistics.median(far):,.0f} µs away." if far else ""))
    print_table(["Work", "a second", "for each delay", "slowest to fastest round", "clients' shares"],
                [[name, f"{series.median():,.0f}", f"{series.median() * delay / 1e6:.2f}", spread(series),
                  shares(series)] for name, series in rates.items()])


def print_fleet(size: int, phases: dict[str, tuple[float, float, float, float]]) -> None:
    print_table([f"{size:,} remote clients", "nodes' MB", "nodes' cores", "kB for each client",
                 "µs of CPU a second for each"],
                [[name, f"{resident / 1e6:.1f}", f"{cores:.2f}", f"{bytes_each / 1e3:.1f}",
                  f"{cores_each * 1e6:.0f}"]
                 for name, (resident, cores, bytes_each, cores_each) in phases.items()])


def print_targets(results: Results) -> None:
    rates = {name: series.median() for name, series in results.rates.items()} | results.limits
    rows = []
    for work, ours, theirs, least in RATIOS:
        if ours in rates and theirs in rates:
            ratio = rates[ours] / max(rates[theirs], 1e-9)
            target = [f"at least {least:.3g}x", verdict(ratio >= least)] if least else ["", ""]
            rows.append([work, f"{ratio:.2f}x", *target])
    for work, value in results.costs.items():
        if not work.endswith(OTHER):
            most = MOST_COSTS.get(work)
            target = ["", ""] if most is None else [f"at most {most}", verdict(value <= most)]
            rows.append([work, cost(value), *target])
    print_table(["Rates compared, and costs", "measured", "target", "verdict"], rows)


def print_against(results: Results) -> None:
    """For a cost the ratio is the other's over ours, so that more than 1 is better in every row."""
    def row(name: str, ours: str, other: str, over: float, under: float) -> list[str]:
        ratio = 1 if over == under else over / max(under, 1e-9)
        return [name, ours, other, f"{ratio:.3f}x", verdict(ratio >= LEAST_AGAINST_OTHER)]

    rates, costs = {name: series.median() for name, series in results.rates.items()}, results.costs
    print_table(["Side by side", "this build", "the other", "as good", f"at least {LEAST_AGAINST_OTHER}x"],
                [*(row(name, f"{ours:,.0f}", f"{rates[name + OTHER]:,.0f}", ours, rates[name + OTHER])
                   for name, ours in rates.items() if name + OTHER in rates),
                 *(row(name, cost(ours), cost(costs[name + OTHER]), costs[name + OTHER], ours)
                   for name, ours in costs.items() if name + OTHER in costs)])


def print_pauses(pauses: dict[str, list[float]]) -> None:
    print_table(["One of three is killed", "longest pause, ms", "for each member in turn"],
                [[name, f"{max(turns):,.0f}", ", ".join(f"{pause:,.0f}" for pause in turns)]
                 for name, turns in pauses.items()])


def print_busy(pauses: dict[str, dict[str, float]]) -> None:
    systems = list(next(iter(pauses.values())))
    most = {"kill -9": 300, "SIGSTOP": 1500, "partition": 1500}

    def target(case: str) -> list[str]:
        if case not in most:
            return ["", ""]
        return [f"at most {most[case]:,}", verdict(pauses[case]["raa"] <= most[case])]

    print_table(["A busy lock's longest pause, ms", *systems, "raa's target", "verdict"],
                [[case, *(f"{took[system]:,.0f}" if system in took else "" for system in systems),
                  *target(case)] for case, took in pauses.items()])


def print_failures(outcomes: dict[str, Outcome]) -> None:
    print_table(["Failure", "longest wait, ms", "on a lock just used", "entries", "growth, MB",
                 f"at most {LONGEST_WAIT_MS} ms"],
                [[name, f"{it.looping_ms:,.0f}", f"{it.used_ms:,.0f}", f"{it.entries:,}",
                  f"{it.growth_mb:.1f}", verdict(max(it.looping_ms, it.used_ms) <= LONGEST_WAIT_MS)]
                 for name, it in outcomes.items()])


def print_algorithms(by_size: dict[int, dict[str, list[tuple[float, float]]]]) -> None:
    print_table(["Algorithm", "1 client: entries a second", "messages each", "N clients: hand-overs a second",
                 "messages each"],
                [[f"{name}, N = {size}",
                  *(cell for rate, messages in loads for cell in (f"{rate:,.0f}", f"{messages:.1f}"))]
                 for size, measured in by_size.items() for name, loads in measured.items()])
    print()
    for load, words in enumerate(("one client", "a client on every node")):
        behind = [size for size, measured in by_size.items()
                  if measured["maekawa"][load][0] <= measured["ricart-agrawala"][load][0]]
        ahead = [size for size in by_size if size > max(behind, default=0)]
        outcome = f"is ahead from N = {ahead[0]}" if ahead else f"is still behind at N = {max(by_size)}"
        print(f"Against Ricart-Agrawala with {words}, Maekawa {outcome}.")
