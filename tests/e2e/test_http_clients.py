"""One set of behaviours for the clients in Go and Node.js."""
import http.server
import re
import threading

import pytest

from harness import PATIENT, wait_until
from harness.api import http_group, make_certificate
from harness.languages import LANGUAGES, Driver
from jobs import CHECKED, UNTIL_TOLD, claims, hold, queue

pytestmark = pytest.mark.parametrize("language", LANGUAGES)

TTL = 6_000  # a client has about two fifths of it to move, also on a loaded machine


@pytest.fixture(scope="module")
def group(shared_lab):
    return http_group(shared_lab, 3, *PATIENT, lease="4s")


@pytest.fixture
def driver(lab, language, group):
    return Driver(lab, language, group)


def holding(driver, lock, **orders):
    holder = driver.start(lock, **{"job": UNTIL_TOLD, "ttl": TTL} | orders)
    holder.token = int(holder.wait_for(r"^inside (\d+)")[1])
    return holder


def waiting(driver, witness, lock, **orders):
    before = len(claims(witness, lock, "waiters"))
    waiter = driver.start(lock, **{"job": CHECKED + "echo $RAA_TOKEN"} | orders)
    wait_until(lambda: sum("lamport" in it for it in claims(witness, lock, "waiters")) > before, "it to wait")
    return waiter


def outlasts_its_ttl(witness, lock, holder):
    """From now on, so it has been renewed."""
    until = claims(witness, lock, "holders")[0]["age_us"] + 1_300 * TTL
    wait_until(lambda: claims(witness, lock, "holders")[0]["age_us"] > until, interval=0.3)
    return holder.running and claims(witness, lock, "holders")[0]["token"] == holder.token


def test_a_hold_is_renewed_and_then_released(lab, language):
    group = http_group(lab, 1)
    holder = holding(Driver(lab, language, group), "x", label="nightly")
    assert claims(group[0], "x", "holders")[0]["label"] == "nightly"
    assert outlasts_its_ttl(group[0], "x", holder)
    (lab.dir / "go-on").touch()
    assert (holder.wait(), holder.err, claims(group[0], "x", "holders")) == (0, "", [])


def test_a_try_a_wait_and_a_cancelled_wait_leave_nothing_behind(group, driver, name):
    job = hold(group[0], name, line="echo inside; exec sleep 600")
    assert [driver.run(name, wait=0), driver.run(name, wait=700), driver.run(name, cancel=700)] == [
        "busy", "busy", "cancelled"]
    wait_until(lambda: not claims(group[0], name, "waiters"))
    job.stop()
    assert driver.run(name, wait=10_000) == ""


def test_a_wait_that_is_longer_than_the_ttl_keeps_its_place_and_ends_in_a_valid_hold(lab, language):
    group = http_group(lab, 1)
    job = hold(group[0], "x", line=UNTIL_TOLD)
    waiter = waiting(Driver(lab, language, group), group[0], "x", ttl=3_000)
    later = queue(group[0], "x", line="echo $RAA_TOKEN")
    wait_until(lambda: claims(group[0], "x", "waiters")[0]["age_us"] > 7e6, interval=0.3)
    assert len(claims(group[0], "x", "waiters")) == 2
    (lab.dir / "go-on").touch()
    assert (job.wait(), waiter.wait(), later.wait()) == (0, 0, 0) and int(waiter.out) < int(later.out)


def test_tasks_of_one_client_exclude_each_other(lab, driver, name):
    job = "exec 9>overlap; flock -n 9 && echo $RAA_TOKEN >>tokens"
    assert driver.run(name, tasks=8, times=5, job=job) == ""
    tokens = [int(line) for line in (lab.dir / "tokens").read_text().split()]
    assert len(tokens) == 40 and tokens == sorted(set(tokens))


@pytest.mark.parametrize("orders, slots", [({"shared": True}, ["0", "0"]), ({"limit": 2}, ["1", "2"])])
def test_several_may_hold(lab, driver, name, orders, slots):
    job = "echo $RAA_SLOT >>slots; until [ $(wc -l <slots) = 2 ]; do sleep 0.05; done"
    assert driver.run(name, tasks=2, job=job, **orders) == ""
    assert sorted((lab.dir / "slots").read_text().split()) == slots


def test_mistakes_are_reported_at_once(driver, group, name):
    assert driver.run(name, token="raa_" + "0" * 64) == "unauthorized"
    for orders in [{"token": ""}, {"nodes": []}, {"nodes": ["alpha:8443"]}, {"ttl": 0}, {"limit": 999}]:
        assert driver.run(name, **orders) == "invalid"
    assert driver.run(name, token=f"\ufeff{group.token}\r\n", nodes=[f" {group.urls[0].upper()}/v1/"]) == ""


def test_a_deadline_does_not_hide_that_no_node_was_reached(lab, driver, name):
    done = driver.start(name, nodes=[f"http://127.0.0.1:{lab.port()}"], cancel=3_000)
    assert done.wait() == 1 and "refused" in done.out.lower()


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_broken_hold_is_lost(group, driver, name, force):
    holder = holding(driver, name)
    assert group[0].client("break", name, *force).code == 0
    assert holder.wait() == 1 and re.search(r"told with .*\nlost: ", holder.out)
    assert not claims(group[0], name, "holders")


def test_a_forced_break_just_before_the_release_is_reported(group, driver, name):
    assert driver.run(name, job=f"raa break --node {group[0].socket} --force {name} >/dev/null") == "lost"


@pytest.mark.parametrize("fault", ["kill", "freeze", "stop"])
def test_a_holder_and_a_waiter_move_when_their_node_fails(lab, language, fault):
    group = http_group(lab)
    driver = Driver(lab, language, group)
    holder = holding(driver, "x")
    waiter = waiting(driver, group[1], "x")
    getattr(group[0], fault)()
    assert outlasts_its_ttl(group[1], "x", holder) and not waiter.out
    (lab.dir / "go-on").touch()
    assert (holder.wait(), waiter.wait()) == (0, 0) and int(waiter.out) > holder.token


def test_a_holder_that_reaches_no_node_is_told_before_its_deadline(lab, language):
    group = http_group(lab)
    holder = holding(Driver(lab, language, group), "x", nodes=group.urls[:1])
    waiter = queue(group[1], "x")
    group[0].freeze()
    assert 0 < int(holder.wait_for(r"told with (-?\d+) ms left")[1]) < TTL / 6
    assert (waiter.wait(), holder.wait()) == (0, 1)
    assert re.search("lost: .*not renewed in time.*does not answer", holder.out)


def test_a_holder_that_was_frozen_past_its_ttl_is_told_so(group, driver, name):
    holder = holding(driver, name, ttl=3_000)
    holder.freeze()
    assert group[0].client("lock", name, "true").code == 0
    holder.thaw()
    assert holder.wait() == 1 and "lost: " in holder.out


def test_no_answer_is_not_called_busy(lab, language):
    group = http_group(lab)
    for node in group[1:]:
        node.kill()
    assert Driver(lab, language, group).run("x", wait=0) == "unavailable"


def test_calls_whose_answers_a_proxy_loses_are_repeated_safely(lab, group, driver, name):
    calls = []

    class LosesFirstAnswers(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = group[0].api.call("POST", self.path, body)
            first = self.path not in calls
            calls.append(self.path)
            self.send_response(502 if first else answer.status)
            self.end_headers()
            self.wfile.write(b"<html>Bad Gateway</html>" if first else answer.text)

    with http.server.ThreadingHTTPServer(("127.0.0.1", lab.port()), LosesFirstAnswers) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        assert driver.run(name, nodes=[f"http://127.0.0.1:{proxy.server_port}"], wait=0, ttl=600_000) == ""
        proxy.shutdown()
    assert calls == ["/v1/acquire"] * 2 + ["/v1/release"] * 2 and not claims(group[0], name, "holders")


def test_a_certificate_is_checked(lab, language):
    chain, key = make_certificate(lab, "node")
    group = http_group(lab, 1, "--tls-cert", chain, "--tls-key", key)
    driver, nodes = Driver(lab, language, group), [group.urls[0].replace("http", "https")]
    doubter = driver.start("x", nodes=nodes, wait=0)
    assert driver.run("x", nodes=nodes, env={"SSL_CERT_FILE": chain, "NODE_EXTRA_CA_CERTS": chain}) == ""
    assert doubter.wait() == 1 and "certificate" in doubter.out
