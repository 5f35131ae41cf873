"""The manifests of node/packaging/kubernetes, run in namespaces."""
import psutil
import pytest

from harness import wait_until
from harness.cluster import Cluster, manifest
from harness.mounts import Mounts
from jobs import CHECKED, UNTIL_TOLD, hold

LEASE = "4s"  # a client has about a third of it to move, also on a loaded machine
# Takes turns at the lock $1 until told, and notes each token and any failure.
CONTEND = f"""until [ -e go-on ]; do
    raa lock "$1" sh -c '{CHECKED} echo $RAA_TOKEN >>tokens-$RAA_LOCK; sleep 0.2' || echo failed with $?
done"""


def test_a_group_forms_and_a_rolling_update_costs_no_client_its_lock(lab):
    cluster = Cluster(lab, RAA_LEASE=LEASE)
    assert cluster.spec["podManagementPolicy"] == "Parallel"
    for pod in cluster:
        pod.start()  # no name resolves yet, not even its own
    assert [(pod.probe("liveness"), pod.probe("readiness")) for pod in cluster] == [(True, False)] * 3
    cluster.publish(cluster)
    for pod in cluster:
        pod.wait_ready()

    def turns():
        return [int(token) for token in (lab.dir / "tokens-busy").read_text().split()]

    (lab.dir / "tokens-busy").touch()
    # One holder starts at each pod, so each has to move at least once.
    holders = [hold(cluster.client, f"x{number}", "--node", f"{pod.name}.{cluster.domain}:1234",
                    line=UNTIL_TOLD) for number, pod in enumerate(cluster)]
    holders.append(hold(cluster.client, "x", line=UNTIL_TOLD))
    contenders = [lab.start("sh", "-c", CONTEND, "sh", lock, env=cluster.client.env, host=cluster.outside)
                  for lock in ["busy", "busy", "x", "x0"]]

    for pod in reversed(cluster):
        # Had the previous pod been ready too soon, the hook would have had to wait for it.
        said = pod.delete()
        assert "has yet to" not in said and "earlier lease" not in said
        pod.start()  # its name still leads to the old address
        cluster.publish(cluster)
        before = len(turns())
        pod.wait_ready()
        wait_until(lambda: len(turns()) > before, "the contenders to take turns")
        assert [holder.err for holder in holders if not holder.running] == []

    assert not (lab.dir / "tokens-x").exists() and not (lab.dir / "tokens-x0").exists()
    (lab.dir / "go-on").touch()
    assert [(holder.wait(), holder.err) for holder in holders] == [(0, "")] * 4
    assert [(contender.wait(), contender.out) for contender in contenders] == [(0, "")] * 4
    assert turns() == sorted(set(turns())) and (lab.dir / "tokens-x").exists()


def test_a_pod_serves_kubectl_exec_reaps_orphans_and_notices_a_new_list_of_clients(lab):
    cluster = Cluster(lab, RAA_LEASE="1s", RAA_NODES=1, RAA_PEERS="raa-0.raa:1234")
    pod = cluster[0]
    pod.start()
    cluster.publish([pod])
    pod.wait_ready()
    assert pod.exec("raa", "status", check=True).out.startswith("raa-0.raa:1234: ready")
    assert "Read-only file system" in pod.exec("mkdir", "/new").err

    pod.exec("sh", "-c", "sleep 0.1 & exit", check=True)
    wait_until(lambda: not psutil.Process(pod.pid).children(), "the orphan to be reaped")

    newcomer = cluster.remote(cluster.keys.make("newcomer"))
    assert newcomer.client("status").code == 77
    pod.project_files()
    wait_until(lambda: newcomer.client("status").code == 0, "the new key to be admitted")


@pytest.mark.parametrize("hosts_line, peer, code", [
    ("{own} db.east.example db", "db.east", 0),
    ("{own} db.east.example db", "DB.east", 0),
    ("{own} db.east.example db", "db.west", 69),
    ("{own} db.eastern.example db", "db.east", 69),
    ("{other} db.east.example db", "db.east", 69)])
def test_a_node_knows_itself_by_the_start_of_its_hosts_full_name(lab, hosts_line, peer, code):
    own, other = lab.network(2)
    (lab.dir / "hosts").write_text(hosts_line.format(own=own.ip, other=other.ip) + "\n")
    (lab.dir / "nsswitch.conf").write_text("hosts: files\n")
    host = Mounts(lab, "echo db >/proc/sys/kernel/hostname; mount --bind hosts /etc/hosts; "
                  "mount --bind nsswitch.conf /etc/nsswitch.conf", own)
    done = lab.run("raa", "serve", "--check", "-l", "0.0.0.0:1234", "--insecure", f"{peer}:1234", host=host)
    assert done.code == code, done.err


def test_the_service_and_the_budget_select_the_pods():
    spec = manifest("statefulset")["spec"]
    labels = spec["template"]["metadata"]["labels"]
    service = manifest("service")
    assert (service["metadata"]["name"], service["spec"]["selector"]) == (spec["serviceName"], labels)
    assert manifest("disruption-budget")["spec"]["selector"] == spec["selector"] == {"matchLabels": labels}
