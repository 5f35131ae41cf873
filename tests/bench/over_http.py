"""The HTTP API beside etcd's HTTP gateway, with both on a real disk."""
import base64
import signal
import subprocess
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from peers import Etcd
from report import Results, print_rates
from rounds import Argv, Contestants, OwnNames, interleave, run_round
from servers import LOOPBACK, TOOLS, Group, Servers, free_port, program, say

DISK = Path("/var/tmp")
HTTP_CLIENT = TOOLS / "raa_bench_http"
OWN_NAMES = [f"own-{number}" for number in range(64)]


def loads(label: str, clients: Sequence[Sequence[Argv]]) -> Contestants:
    """`clients` has, for each name and then for a common one, a client at each of the three servers."""
    *own, common = clients
    return {f"http, own names: {label}": OwnNames(each[index % 3] for index, each in enumerate(own)),
            f"http, one client: {label}": [common[0]], f"http, hand-overs: {label}": list(common)}


def syncs_for_each_entry(servers: Servers, pids: Sequence[int], clients: Sequence[Argv],
                         seconds: float) -> float:
    """Of all three servers together, in a round of its own, since strace slows them."""
    counts = servers.dir / "syncs"
    tracer = servers.start(program("strace"), "-f", "-o", counts, "-e", "trace=fsync,fdatasync",
                           *(f"-p{pid}" for pid in pids), stderr=subprocess.PIPE)
    assert tracer.stderr
    for _ in pids:
        tracer.stderr.readline()  # "attached"
    entries = run_round(clients, seconds).entries
    tracer.send_signal(signal.SIGINT)
    tracer.communicate(timeout=60)
    return counts.read_text().count("sync(") / entries


def measure_http(options: Namespace, results: Results) -> None:
    contestants: Contestants = {}
    pids: dict[str, list[int]] = {}

    def enter(entrants: Contestants, members: "Sequence[subprocess.Popen[bytes]]") -> None:
        contestants.update(entrants)
        pids.update(dict.fromkeys(entrants, [member.pid for member in members]))

    names = [*OWN_NAMES[:3 if options.smoke else None], "bench"]
    with Servers(DISK) as servers:
        token, listed = servers.dir / "token", servers.dir / "clients"
        listed.write_bytes(subprocess.check_output(
            [options.builds[0].raa, "keygen", "--client", "bench", "--http", token]))
        for build in (build for build in options.builds if build.can_run("http")):
            ports = [free_port() for _ in range(3)]
            group = Group(servers, build, 3, "--lease", options.lease, "--clients", listed, http=ports)
            group.wait_ready()
            enter(loads("raa" + build.tag,
                        [[[HTTP_CLIENT, "raa", port, name, token.read_text().strip()]
                          for port in ports] for name in names]), group.nodes)
        if "etcd" in options.peers:
            etcd = Etcd(servers, [LOOPBACK] * 3)
            enter(loads("etcd", [[[HTTP_CLIENT, "etcd", address.split(":")[1],
                                   base64.b64encode(name.encode()).decode()] for address in etcd.addresses]
                                 for name in names]), etcd.members)
            enter({"http, hand-overs: etcd's best recipe, over gRPC": etcd.clients}, etcd.members)
        say("measuring http")
        rates = interleave(dict(sorted(contestants.items())), options.rounds, 2 * options.seconds)
        for name in [] if options.smoke else rates:
            if "own names" not in name:
                results.costs[f"Syncs for each entry, {name}"] = syncs_for_each_entry(
                    servers, pids[name], contestants[name], 4 * options.seconds)
    results.rates |= rates
    print_rates(rates)
