"""The targets, and the results as Markdown tables."""
from collections.abc import Sequence

from failures import Outcome
from rounds import Series

# What is compared; whose rate over whose; and the least that it should be.
TARGETS = [
    ("Hand-overs, against ZooKeeper", "handover: raa", "handover: ZooKeeper", 10),
    ("Hand-overs, against Redlock", "handover: raa", "handover: Redlock", 2),
    ("Hand-overs, against one Redis", "handover: raa", "handover: Redis", 1),
    ("1 client, against one Redis", "single: raa", "single: Redis", 1.5),
    ("1 client, --no-retention, against ZooKeeper", "single: raa --no-retention", "single: ZooKeeper", 6),
    ("Hand-overs with a monitor, against none", "handover: raa with a monitor", "handover: raa", 0.75),
    ("Hand-overs with CURVE, against none", "handover: raa with CURVE", "handover: raa", 0.75),
    ("Hand-overs with history and metrics, against neither", "history: and metrics", "history: neither", 0.9),
    ("raa lock, against flock", "command: raa lock", "command: flock", 1 / 3.5),
    ("raa lock, against etcdctl lock", "command: raa lock", "command: etcdctl lock", 2.5),
    ("300 clients, against 30", "clients: 300", "clients: 30", 1 / 1.5),
    ("10,000 names in use, against 1,000", "names: 10,000", "names: 1,000", 1 / 1.5),
]
IDLE_TARGETS = [("Idle node, MB resident", 12), ("Idle node, % of a core", 0.5)]
LONGEST_WAIT_MS = 250  # after a minority has failed, on a lock that it was not using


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


def print_rates(results: dict[str, Series]) -> None:
    print_table(["Work", "a second", "slowest to fastest round", "wait p50 µs", "p99 µs", "clients' shares"],
                [[name, f"{series.median():,.0f}",
                  f"{min(one.rate for one in series):,.0f} to {max(one.rate for one in series):,.0f}",
                  f"{series.median('p50_us'):,.0f}", f"{series.median('p99_us'):,.0f}",
                  f"{series.median('least_share'):.1%} to {series.median('most_share'):.1%}"]
                 for name, series in results.items()])


def print_targets(results: dict[str, Series], idle: tuple[float, float] | None) -> None:
    rows = []
    for work, ours, theirs, least in TARGETS:
        if ours in results and theirs in results:
            ratio = results[ours].median() / max(results[theirs].median(), 1e-9)
            rows.append([work, f"{ratio:.2f}x", f"at least {least:.3g}x", verdict(ratio >= least)])
    for (work, most), value in zip(IDLE_TARGETS, idle or ()):
        rows.append([work, f"{value:.2f}", f"at most {most}", verdict(value <= most)])
    print_table(["Rates compared", "measured", "target", "verdict"], rows)


def print_pauses(pauses: dict[str, list[float]]) -> None:
    print_table(["One of three is killed", "longest pause, ms", "for each member in turn"],
                [[name, f"{max(turns):,.0f}", ", ".join(f"{pause:,.0f}" for pause in turns)]
                 for name, turns in pauses.items()])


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
