"""A node's --metrics, the alert rules, and --log-format."""
import json
import re
import socket

import pytest

from harness import ROOT, wait_until
from harness.prometheus import RULES, get, promtool, scrape
from jobs import hold, queue

HOSTILE = 'a"b\\\n\x1b[2J}'
SLEEP = "echo inside; exec sleep 600"


def await_metrics(port, **wanted):
    def matching():
        values = scrape(port)
        return values if all(values.get(f"raa_{name}") == value for name, value in wanted.items()) else None

    return wait_until(matching, f"the metrics {wanted}")


def await_health(port, status, words):
    wait_until(lambda: (got := get(port, "/healthz"))[0] == status and words in got[1], f"{status}: {words}")


def test_health_and_metrics_follow_the_group(lab):
    a, b = lab.group(2, state=True, start=False)
    port = lab.port()
    a.start("--metrics", port).process.wait_for("serves /metrics")
    await_health(port, 503, "until every member has started")
    await_metrics(port, ready=0, members=2, members_up=1)
    b.start()
    await_health(port, 200, "ready")
    await_metrics(port, ready=1, members_up=2, disk_fault=0, oldest_hold_seconds=0, oldest_wait_seconds=0)
    assert get(port, "/other")[0] == 404

    hold(a, HOSTILE, line=SLEEP)
    b.client("once", "--per", "day", "job", "true", check=True)
    wait_until(lambda: 'raa_job_period_seconds{name="job"}' in scrape(port))
    queue(a, HOSTILE, line="true")
    with socket.create_connection(("127.0.0.1", port)):  # an idle connection holds nobody up
        values = await_metrics(port, holders=1, waiters=1, entries_total=1)
    assert values["raa_oldest_hold_seconds"] > values["raa_oldest_wait_seconds"] > 0
    label = r'{lock="a\"b\\\\\\n\\x1b[2J}"}'
    assert values["raa_lock_oldest_hold_seconds" + label] == values["raa_oldest_hold_seconds"]
    page = get(port, "/metrics")[1]
    assert set(re.findall(r"\braa_\w+", RULES.read_text())) <= {name.split("{")[0] for name in values}

    (a.state_dir / "draft").mkdir()  # in the way of every write
    (a.state_dir / "state").unlink()
    await_metrics(port, disk_fault=1)
    (a.state_dir / "draft").rmdir()
    await_metrics(port, disk_fault=0)

    b.kill()
    await_health(port, 503, "no majority")
    await_metrics(port, ready=0, members_up=1, lost_leases_total=1, holders=0)
    promtool(lab, "check", "metrics", input=page)


def test_the_rules_fire_when_they_should(lab):
    promtool(lab, "test", "rules", ROOT / "tests/e2e/alerts_test.yml")


@pytest.mark.parametrize("option, value", [
    ("--metrics", "x:y"), ("--metrics", "1234"), ("--log-format", "xml"),
    ("--history-size", "1K"), ("--history-size", "lots")])
def test_a_bad_value_is_refused(shared_lab, option, value):
    done = shared_lab.run("raa", "serve", "-l1234", "--check", option, value)
    assert done.code == 64 and option in done.err


def test_logs_are_dated_text_or_json_to_the_last_line(lab):
    port = lab.port()
    node, = lab.group(1, "--metrics", port, "--log-format=JSON", "-v", "--name", HOSTILE)
    node.client("lock", HOSTILE, "true", check=True)

    other, = lab.group(1, start=False)
    assert other.start("--metrics", port, "--log-format", "json").process.wait() == 69
    error = json.loads(other.process.err)
    assert error["level"] == "problem" and "give --metrics another" in error["message"]
    other.start().process.wait_for(r"\A\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}  localhost")

    assert node.stop() == 0 and "\x1b" not in node.process.output
    lines = [json.loads(line) for line in node.process.output.splitlines()]
    assert {line["node"] for line in lines} == {HOSTILE}
    entry = next(line for line in lines if line.get("event") == "enter")
    assert entry["lock"] == HOSTILE and entry["token"] > 0 and entry["time"].endswith("Z")
