"""The algorithms beside each other, in groups of several sizes."""
from argparse import Namespace

from report import Results, print_algorithms
from rounds import interleave
from servers import Group, Servers, say

ALGORITHMS = ["ricart-agrawala", "lamport", "maekawa", "central"]


def measure_algorithm(name: str, size: int, options: Namespace,
                      results: Results) -> list[tuple[float, float]]:
    """Its rate and its messages an entry: with one client, and with one on every node."""
    say(f"measuring {name} on {size} nodes")
    measured = []
    # One algorithm at a time, or the others' PINGs would be measured too. Each start waits out a lease,
    # so that is as short as the PINGs allow.
    with Servers() as servers:
        groups = [Group(servers, build, size, "--lease", max(2, size // 3), "-a", name, "--no-retention")
                  for build in options.builds]
        for group in groups:
            group.wait_ready()
        for count, load in ((1, "1 client"), (size, "N clients")):
            work = f"algorithms: {name}, N = {size}, {load}"
            before = groups[0].messages()
            rates = interleave({work + group.build.tag: group.clients(count) for group in groups},
                               options.rounds if len(groups) > 1 else min(options.rounds, 3),
                               options.seconds / 2)
            entries = sum(one.entries for one in rates[work])
            measured.append((rates[work].median(), (groups[0].messages() - before) / entries))
            results.rates |= rates
    return measured


def measure_algorithms(options: Namespace, results: Results) -> None:
    print_algorithms({size: {name: measure_algorithm(name, size, options, results) for name in ALGORITHMS}
                      for size in sorted(options.sizes)})
