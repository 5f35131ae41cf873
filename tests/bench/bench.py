"""raa beside Redis, Redlock, ZooKeeper, etcd and flock, in one run: on loopback, and at a distance."""
import argparse
import os
import re
import signal
import sys
from pathlib import Path

import loopback
from algorithms import measure_algorithms
from busy import measure_busy
from distance import DELAYS, measure_distance
from failures import measure_failures, measure_pauses
from hosts import why_no_namespaces
from over_http import measure_http
from report import (Results, print_against, print_busy, print_failures, print_pauses, print_rates,
                    print_targets)
from rounds import BenchError
from scale import measure_crowd, measure_fleet, measure_members
from servers import OTHER, TOOLS, Build, Servers, say

ROWS = [*loopback.ROWS, "http", *DELAYS, "members", "fleet", "crowd", "pause", "busy", "failures",
        "algorithms"]
PEERS = ["redis", "redlock", "zookeeper", "flock", "etcd"]
SLOW_ROWS = ["members", "fleet", "crowd", "busy", "failures", "algorithms"]
NEED_ROOT = [*DELAYS, "busy"]


def without(*rows: str) -> list[str]:
    return [row for row in ROWS if row not in rows]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./launch.sh bench", description=__doc__,
        epilog="A quick look: ./launch.sh bench --rows handover single --peers redis --rounds 3 --lease 2s")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW",
                        help=f"of {', '.join(ROWS)} (default: all); {', '.join(NEED_ROOT)} need root")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, metavar="PEER",
                        help=f"of {', '.join(PEERS)} (default: all)")
    parser.add_argument("--build", type=Path, default=TOOLS, metavar="DIR",
                        help="measure the raa, raa-monitor and libraa-client there (default: build)")
    parser.add_argument("--against", type=Path, metavar="DIR",
                        help="another build takes turns with it, and each row gets their ratio; by default "
                             "with no peers, and on the rows that are on loopback and `algorithms`")
    parser.add_argument("--rounds", type=int, default=5, help="for each contestant (default: 5)")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each round (default: 0.5)")
    parser.add_argument("--warm-up", type=float, default=60, help="seconds for ZooKeeper's JIT (default: 60)")
    parser.add_argument("--sizes", nargs="+", type=int, default=[3, 7, 13, 31], metavar="N",
                        help="for the row `algorithms` (default: 3 7 13 31)")
    parser.add_argument("--fleet", type=int, default=2000, metavar="N",
                        help="remote clients in the row `fleet` (default: 2000)")
    parser.add_argument("--crowd", type=int, default=3000, metavar="N",
                        help="remote clients in the row `crowd` (default: 3000)")
    parser.add_argument("--lease", default="10s",
                        help="raa's, but for `members`, `busy` and `algorithms` (default: 10s)")
    parser.add_argument("--quick", action="store_true",
                        help=f"3 rounds, 20 s of warm-up, and none of {', '.join(SLOW_ROWS)}")
    parser.add_argument("--smoke", action="store_true", help="only check that raa's rows on loopback run")
    given = parser.parse_args()
    if given.quick:
        parser.set_defaults(rows=without(*SLOW_ROWS), rounds=3, warm_up=20)
    if given.against:
        parser.set_defaults(rows=loopback.ROWS + ([] if given.quick else ["algorithms"]), peers=[])
    if given.smoke:
        parser.set_defaults(rows=without("clients", "names", "own-names", *NEED_ROOT), peers=["flock"],
                            rounds=1, seconds=0.1, sizes=[3], fleet=3, crowd=3, lease="2s")
    options = parser.parse_args()
    if options.rounds < 1 or not 0 < options.seconds < 3600:
        parser.error("give at least one round, of more than 0 and less than 3600 seconds")
    if not (0 < options.fleet <= 8000 and 0 < options.crowd <= 8000):
        parser.error("--fleet and --crowd take 1 to 8000 clients")
    return options


def rows_that_can_run(options: argparse.Namespace) -> list[str]:
    rows = []
    for row in options.rows:
        if row in NEED_ROOT and (reason := why_no_namespaces()):
            print(f"Skipped {row}: {reason}.")
            continue
        for build in options.builds:
            if not build.can_run(row):
                print(f"Skipped {row} for {build.dir}: its `raa serve` has no {Build.NEEDS[row]}.")
        if options.builds[0].can_run(row):
            rows.append(row)
    return rows


def measure(options: argparse.Namespace, results: Results) -> None:
    rows, build = set(options.rows), options.builds[0]
    if rows & set(loopback.ROWS):
        with Servers() as servers:
            loopback.measure_loopback(servers, options, results)
        print_rates(results.rates)
    if "http" in rows:
        measure_http(options, results)
    if rows & set(DELAYS):
        with Servers() as servers:
            measure_distance(servers, options, results)
    for each in options.builds:
        if "members" in rows:
            for size, lease in [(4, "2s")] if options.smoke else [(32, "2s"), (64, "")]:
                measure_members(each, size, lease, 10 * options.seconds, results)
        if "fleet" in rows and each.can_run("fleet"):
            measure_fleet(each, options, results)
        if "crowd" in rows and each.can_run("crowd"):
            measure_crowd(each, options, results)
    if "pause" in rows:
        print_pauses(measure_pauses(options))
    if "busy" in rows:
        print_busy(measure_busy(options))
    if "failures" in rows:
        print_failures(measure_failures(build, options.lease, options.smoke))
    if "algorithms" in rows:
        measure_algorithms(options, results)


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, Linux "
          f"{os.uname().release}; medians of {options.rounds} rounds of {options.seconds:g} s.", flush=True)
    results = Results()
    try:
        options.builds = [Build(options.build), *([Build(options.against, OTHER)] if options.against else [])]
        options.rows = rows_that_can_run(options)
        measure(options, results)
        say("done")
    except BenchError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    finally:  # a late failure does not cost the earlier rows
        print_targets(results)
        print_against(results)
    return 0


if __name__ == "__main__":
    sys.exit(main())
