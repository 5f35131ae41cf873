"""Remote clients among addresses that change, load balancers, slow handshakes and keys that are replaced."""
import http.client
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import BUILD, PATIENCE, Keys, Pods, wait_until
from jobs import SANITIZED, UNTIL_TOLD, claims, hold, queue

HERE = Path(__file__).parent
LEASE = 4  # seconds; a client has about a third of it to move, also on a loaded machine


def outlast_old_claims(job, witness, lease=LEASE):
    """Returns once the hold is so old that it would have ended, had it not been renewed since now."""
    def age():
        assert job.running, job.err
        return max((claim["age_us"] for claim in claims(witness, "x", "holders")), default=0) / 1e6

    before = wait_until(age)
    wait_until(lambda: age() > before + lease)


def finish(lab, job, waiter):
    (lab.dir / "go-on").touch()
    assert (job.wait(), job.err, waiter.wait()) == (0, "", 0)


@pytest.mark.parametrize("names", [["pod0", "pod1", "pod2"], ["all"]], ids=["three names", "one name"])
def test_a_hold_follows_a_rolling_update_that_changes_every_address(lab, names):
    pods = Pods(lab, LEASE)
    job = hold(pods.remote(*names), "x", line=UNTIL_TOLD)
    for node in [*pods.group, pods.group[0]]:
        pods.replace(node, signal.SIGUSR2)
        assert job.running, job.err
    outlast_old_claims(job, pods.group[1])
    assert pods.dials_to_old_addresses() == 0
    finish(lab, job, queue(pods.group[1], "x"))


def start_balancer(lab, nodes, host=None):
    port = lab.port()
    addresses = [node.address for node in nodes]
    process = lab.start(sys.executable, HERE / "balancer.py", port, *addresses, host=host)
    process.wait_for("listening")
    return process, SimpleNamespace(address=f"{host.ip if host else 'localhost'}:{port}")


@pytest.mark.parametrize("fault", ["reset", "kill", "freeze", "stop"])
def test_a_job_that_reaches_only_a_load_balancer_lives(lab, fault):
    keys = Keys(lab)
    key = keys.make("web")
    *hosts, middle, outside = network = lab.network(7)
    group = lab.group(5, *keys.options, hosts=hosts, lease=LEASE, state=True)
    for host in hosts:
        network.cut(host, outside)
    # The first node comes up twice in a row, so the client is led back to it once.
    balancer, front = start_balancer(lab, [group[0], *group], middle)
    job = hold(key.at(front, host=outside), "x", line=UNTIL_TOLD)
    for _ in range(3 if fault == "reset" else 1):
        balancer.signal(signal.SIGUSR1) if fault == "reset" else getattr(group[0], fault)()
        outlast_old_claims(job, group[4])
    assert balancer.out.count("connection for") > 1
    finish(lab, job, queue(group[4], "x"))


def test_a_load_balancer_with_no_node_is_unavailable_and_a_node_of_another_group_denies(lab):
    key = Keys(lab).make("web")
    lab.run("raa", "keygen", "other", check=True)
    node, = lab.group(1, "--secret-file", "other", start=False)
    _, front = start_balancer(lab, [node])
    assert key.at(front).client("lock", "x", "true").code == 69
    node.start().wait_ready()
    assert key.at(front).client("lock", "x", "true").code == 77


def test_a_slow_handshake_is_not_abandoned(lab):
    keys = Keys(lab)
    key = keys.make("web")
    node, = lab.group(1, *keys.options, lease=8, state=True)
    balancer, front = start_balancer(lab, [node])
    job = hold(key.at(front), "x", line=UNTIL_TOLD)
    (lab.dir / "slow").write_text("2")  # half of the time that the hold has
    balancer.signal(signal.SIGUSR1)
    outlast_old_claims(job, node, lease=8)
    finish(lab, job, queue(node, "x"))


def test_callers_that_hang_up_are_not_said_to_lack_the_secret_where_there_are_clients(lab):
    keys = Keys(lab)
    key = keys.make("web")
    node, = lab.group(1, *keys.options)
    for _ in range(100):
        with socket.create_connection(("127.0.0.1", node.port), timeout=PATIENCE) as caller:
            assert caller.recv(1)
    assert key.at(node).client("lock", "x", "true").code == 0
    assert (node.stop(), node.process.err) == (0, "")


def test_a_job_and_a_monitor_read_their_key_again_when_it_is_replaced(lab):
    keys = Keys(lab)
    key = keys.make("web")
    group = lab.group(3, *keys.options, lease=LEASE, state=True)
    job = hold(key.at(group[0]), "x", line=UNTIL_TOLD)
    monitor = lab.monitor("--json", "--key-file", key.path, group[0].address)
    monitor.wait_for('"lock":"x"')
    keys.replace(key, group)
    outlast_old_claims(job, group[1])
    finish(lab, job, queue(group[1], "x"))
    wait_until(lambda: group[1].client("lock", "later", "true").code == 0 and '"lock":"later"' in monitor.out)


def post(path):
    connection = http.client.HTTPConnection("localhost", timeout=PATIENCE)
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.settimeout(PATIENCE)
        connection.sock.connect(str(path))
        connection.request("POST", "/")
        return connection.getresponse().status


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_gunicorn_and_an_asyncio_service_count_exactly_while_nodes_restart_at_new_addresses(lab):
    pods = Pods(lab, LEASE)
    counter, web = lab.dir / "counter", lab.dir / "web.sock"
    counter.write_text("0")
    how = {"host": pods.client,
           "env": pods.remote("pod0", "pod1", "pod2").env | {"PYTHONPATH": f"{BUILD / 'python'}:{HERE}"}}
    gunicorn = lab.start(sys.executable, "-Bm", "gunicorn", "--preload", "--workers", 3, "--max-requests", 20,
                         "--bind", f"unix:{web}", "counting_services:application", **how)
    service = lab.start(sys.executable, "-Bm", "counting_services", **how)
    gunicorn.wait_for("Booting worker")
    statuses, done = [], threading.Event()

    def browse():
        while not done.is_set():
            statuses.append(post(web))

    def let_them_work():
        served = len(statuses)
        wait_until(lambda: len(statuses) > served + 30, "more requests to be served")

    with ThreadPoolExecutor(3) as pool:
        browsers = [pool.submit(browse) for _ in range(3)]
        try:
            for node, number in zip(pods.group, [signal.SIGTERM, signal.SIGUSR2, signal.SIGTERM]):
                let_them_work()
                pods.replace(node, number)
            let_them_work()
        finally:
            done.set()
    for browser in browsers:
        browser.result()
    (lab.dir / "stop").touch()
    service.wait_for("^done:")

    added, timed_out, cancelled = map(int, service.out.split()[1:])
    print(f"{len(statuses)} requests; asyncio added {added}, timed out {timed_out}, cancelled {cancelled}")
    assert set(statuses) == {200} and min(added, timed_out, cancelled) > 0 and service.err == ""
    assert int(counter.read_text()) == len(statuses) + added
    assert gunicorn.err.count("Booting worker") > 3
    wait_until(lambda: not any(node.status()["locks"] for node in pods.group), "every lock to be free")
    assert gunicorn.running and service.running
