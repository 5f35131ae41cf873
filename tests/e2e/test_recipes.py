"""Runs the manual's recipes as they stand there, with stand-ins for the programs that they name.

The lines that are written out here are from the docs of a release, so they must keep working too.
"""
import configparser
import ctypes
import os
import re
import shutil
import signal
import sqlite3

import pytest

from harness import PATIENT, wait_until
from harness.pages import Page
from harness.prometheus import RULES, promtool
from harness.site import write_program, zone_far_from_midnight
from jobs import CHECKED, claims, hold, supervisor_of

PTRACE_ATTACH, PTRACE_DETACH = 16, 17
RECIPES = Page("docs/manual/recipes.md")


def recipe(opening, index=0):
    [heading] = [it for it in RECIPES.headings() if it.startswith(opening)]
    return RECIPES.section(heading).blocks()[index].text


@pytest.fixture
def group(lab):
    lab.env["PATH"] = f"{lab.dir}:{lab.env['PATH']}"
    return lab.group(3, lease="2s")


@pytest.fixture(scope="module")
def shared_group(shared_lab):
    shared_lab.env["PATH"] = f"{shared_lab.dir}:{shared_lab.env['PATH']}"
    return shared_lab.group(3, lease="1500ms")


def program(lab, name, line):
    write_program(lab.dir / name, line)


def start(node, script, **env):
    return node.lab.start("sh", "-c", script, env={"RAA_NODE": node.socket, "HOST": node.port} | env)


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def test_a_cron_job_runs_once(lab):
    group = lab.group(3, *PATIENT, lease="2s")
    lab.env["PATH"] = f"{lab.dir}:{lab.env['PATH']}"
    program(lab, "nightly-report", "echo ran >>log")
    lab.env["TZ"] = zone_far_from_midnight()
    [crontab] = Page("docs/manual/scheduled-jobs.md").blocks("crontab")
    command = crontab.text.split(maxsplit=5)[5]
    runs = [start(node, command) for node in group]
    assert [(run.wait(), run.output) for run in runs] == [(0, "")] * 3
    assert start(group[1], command).wait() == 0
    assert lines(lab.dir / "log") == ["ran"]


def test_a_migration_runs_once_and_the_others_wait(lab, group):
    program(lab, "migrate", CHECKED + "[ -e schema ] || { sleep 0.3; echo migrated >>log; touch schema; }")
    program(lab, "start-app", "echo started >>log")
    assert [run.wait() for run in [start(node, recipe("A migration")) for node in group]] == [0] * 3
    assert lines(lab.dir / "log") == ["migrated"] + ["started"] * 3


def test_a_rolling_restart_never_has_two_services_down(lab, group):
    program(lab, "systemctl", "echo down >>log; (sleep 0.3; echo up >>log; touch $HOST.up) &")
    program(lab, "curl", "test -e $HOST.up")
    assert [run.wait() for run in [start(node, recipe("A rolling restart")) for node in group]] == [0] * 3
    assert lines(lab.dir / "log") == ["down", "up"] * 3


def test_a_rolling_reboot_takes_two_hosts_down_and_waits_for_their_health(lab, group):
    program(lab, "systemctl", "echo $HOST >>rebooted")
    program(lab, "curl", "[ -e healthy ]")
    before = {host: start(group[0], recipe("A rolling reboot"), HOST=host) for host in "abc"}
    wait_until(lambda: len(lines(lab.dir / "rebooted")) == 2 and claims(group[1], "reboot", "waiters"))
    for node in group:
        node.restart()
    first = lines(lab.dir / "rebooted")[0]
    booted = start(group[1], recipe("A rolling reboot", 1), HOST=first)
    group.wait_ready()
    wait_until(lambda: any("lamport" in claim for claim in claims(group[1], "reboot", "waiters")))
    assert len(lines(lab.dir / "rebooted")) == 2
    (lab.dir / "healthy").touch()
    assert [run.wait() for run in (booted, *before.values())] == [0] * 4
    assert sorted(lines(lab.dir / "rebooted")) == list("abc")


def test_a_pipeline_keeps_its_lock_from_step_to_step(lab, group):
    def step(number, node, pipeline):
        return start(node, recipe("A lock across", number), CI_PIPELINE_ID=pipeline)

    program(lab, "run-step", "echo $CI_PIPELINE_ID >>steps")
    assert step(0, group[0], 1).wait() == 0
    second = step(0, group[1], 2)
    wait_until(lambda: claims(group[0], "staging", "waiters"))
    assert [step(1, group[2], 1).wait(), step(1, group[2], 2).wait(), second.running] == [0, 75, True]
    assert [step(2, group[1], 1).wait(), second.wait(), step(1, group[0], 2).wait()] == [0, 0, 0]
    assert [step(1, group[0], 1).wait(), step(2, group[0], 1).wait()] == [75, 0]
    assert lines(lab.dir / "steps") == ["1", "2"]


def test_a_standby_takes_over_and_the_old_active_stands_by(lab, group):
    program(lab, "scheduler", f"({CHECKED} echo $HOST >>log; exec sleep 600) || echo $? >>exits")
    start(group[0], recipe("An active"))
    wait_until(lambda: lines(lab.dir / "log"), "the first to be active")
    start(group[1], recipe("An active"))
    for active, standby in ((group[0], group[1]), (group[1], group[0])):
        wait_until(lambda: claims(active, "scheduler", "waiters"), "a standby")
        active.kill()
        wait_until(lambda: lines(lab.dir / "log")[-1] == str(standby.port), "the standby to take over")
        active.start().wait_ready()
    assert len(lines(lab.dir / "log")) == 3 and "99" not in lines(lab.dir / "exits")


def test_a_standby_s_unit_outlasts_a_node_that_is_down(lab):
    unit = configparser.ConfigParser()
    unit.read_string(recipe("An active", 1))
    assert (unit["Unit"]["StartLimitIntervalSec"], unit["Service"]["Restart"]) == ("0", "always")

    node, = lab.group(1, start=False)
    program(lab, "scheduler", "echo active")
    lab.env["PATH"] = f"{lab.dir}:{lab.env['PATH']}"
    assert start(node, unit["Service"]["ExecStart"]).wait() == 69
    active = start(node.start().wait_ready(), unit["Service"]["ExecStart"])
    assert (active.wait(), active.out) == (0, "active\n")


def test_two_go_at_a_time(lab, group):
    program(lab, "reindex", 'echo $2 >>log; until [ $(wc -l <log) -ge 2 ]; do sleep 0.02; done')
    line = "raa lock --limit 2 reindex -c 'reindex --scratch /scratch/$RAA_SLOT'"
    assert [run.wait() for run in [start(node, line) for node in group]] == [0] * 3
    assert sorted(lines(lab.dir / "log")[:2]) == ["/scratch/1", "/scratch/2"]


def test_a_job_is_bounded_or_broken(lab, group):
    program(lab, "compact-database", "echo inside; exec sleep 600")
    line = 'raa lock --max-hold "$LIMIT" --kill-after 1m --label "$HOST" compact compact-database'
    assert start(group[0], line, LIMIT="200ms").wait() == 124
    job = start(group[0], line, LIMIT="2h")
    job.wait_for("inside")
    assert claims(group[1], "compact", "holders")[0]["label"] == str(group[0].port)
    breaker = start(group[1], "raa break compact --reason 'the disk is filling up'")
    assert (breaker.wait(), job.wait()) == (0, 75)
    assert "filling up" in job.err


def test_opposite_moves_do_not_deadlock(lab, group):
    program(lab, "move-rows", "flock -n moving sleep 0.05")
    line = 'raa lock --also "$TO" "$FROM" raa lock --reentrant "$FROM" move-rows'
    moves = [start(node, line, FROM=names[0], TO=names[1]) for node in group for names in ("ab", "ba")]
    assert [move.wait() for move in moves] == [0] * 6


def test_a_container_reaches_its_node_across_a_restart(lab):
    if lab.run("unshare", "--mount", "--pid", "--fork", "--mount-proc", "true").code != 0:
        pytest.skip("mount namespaces need root")
    node = lab.group(1, start=False)[0]
    node.socket = lab.dir / "sockets/1234.sock"
    node.socket.parent.mkdir()
    node.start().wait_ready()

    # A private /run, so the mount is seen by the container alone.
    mount = re.search(r"--volume /run/raa:(\S+)", recipe("A container"))[1]
    line = recipe("A container").split("my-image")[1].strip()
    program(lab, "import-orders", "echo imported")
    inside = (f"mount -t tmpfs none /run && mkdir -p {mount} && mount --bind sockets {mount} && {line} && "
              f"until [ -e restarted ]; do sleep 0.05; done && {line}")
    container = lab.start("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", inside,
                          env={"PATH": f"{lab.dir}:{lab.env['PATH']}"})
    container.wait_for("imported")
    assert node.stop() == 0
    node.start().wait_ready()
    (lab.dir / "restarted").touch()
    assert (container.wait(), container.out) == (0, "imported\n" * 2)


def test_sqlite_rejects_a_frozen_holders_late_write(lab, group):
    database = sqlite3.connect(lab.dir / "shop.db")
    database.executescript(recipe("A database"))
    program(lab, "sqlite3", "echo $$ >$HOST.pid; while [ -e $HOST.gate ]; do sleep 0.05; done; "
                            f'exec {shutil.which("sqlite3")} "$@"')
    write = recipe("A database", 1)

    (lab.dir / f"{group[0].port}.gate").touch()
    frozen = start(group[0], "exec " + write, PRICE=10)
    wait_until(lambda: lines(lab.dir / f"{group[0].port}.pid"), "the first holder")

    # A supervisor wakes itself from SIGSTOP, so we hold it as a debugger would.
    supervisor = supervisor_of(frozen).pid
    ptrace = ctypes.CDLL(None).ptrace
    if ptrace(PTRACE_ATTACH, supervisor, None, None) != 0:
        pytest.skip("this machine does not allow ptrace")
    os.waitpid(supervisor, 0)
    try:
        os.killpg(frozen.pid, signal.SIGSTOP)
        group[0].freeze()
        assert start(group[1], write, PRICE=20).wait() == 0

        (lab.dir / f"{group[0].port}.gate").unlink()
        os.killpg(frozen.pid, signal.SIGCONT)
        frozen.wait_for("stale token")
    finally:
        ptrace(PTRACE_DETACH, supervisor, None, None)
    assert frozen.wait() == 75 and "could not be killed" not in frozen.err
    assert database.execute("SELECT price FROM prices").fetchall() == [(20,)]


def test_a_proxy_follows_the_leader(shared_lab, shared_group):
    lab, group = shared_lab, shared_group
    program(lab, "serve-api", "until [ -e $HOST.stop ]; do sleep 0.02; done")
    program(lab, "point-proxy-at", 'echo "$1" >>log')
    start(group[2], recipe("Following the leader", 1))
    wait_until(lambda: lines(lab.dir / "log"), "the watch to begin")
    for node in group[:2]:
        start(node, recipe("Following the leader"))
        wait_until(lambda: lines(lab.dir / "log")[-1] == f"{node.port}:8080", "the proxy to follow")
        (lab.dir / f"{node.port}.stop").touch()
    wait_until(lambda: lines(lab.dir / "log")[-1] == "none", "the last leader to go")


def test_a_deadlock_is_found_and_ended(shared_group):
    group = shared_group

    def victims():
        youngest = r'.deadlocks[]?.cycle | min_by(.age_us) | "\(.host) \(.pid)"'
        search = start(group[2], f"raa status --json | jq -r '{youngest}'")
        assert search.wait() == 0
        return search.out.splitlines()

    assert victims() == []
    line = "raa lock {0} -c 'touch {0}; until [ -e {1} ]; do sleep 0.02; done; raa lock {1} true'"
    jobs = [start(group[0], line.format("a", "b")), start(group[1], line.format("b", "a"))]
    [victim] = wait_until(victims, "the deadlock")
    os.kill(int(victim.split()[1]), signal.SIGTERM)
    assert sorted(job.wait() for job in jobs) == [0, 128 + signal.SIGTERM]


def test_history_shows_who_had_a_lock_and_what_ended_badly(lab):
    node, = lab.group(1, state=True)
    node.client("lock", "backup", "true", check=True)
    hold(node, "report", line="echo inside; exec sleep 600")
    node.client("history", check=True)  # so that all is written
    node.restart().process.wait_for("listens")
    who = start(node, "raa history backup --since 12h")
    assert who.wait() == 0 and re.fullmatch(r".*  backup  .*\(true\) on .*; released, exit code 0\n", who.out)
    query = ('select(.reason | IN("released", "held", "unused") | not) | '
             '[.lock, .node, .reason, .command] | @tsv')
    badly = start(node, f"raa history --since 12h --json | jq -r '{query}'")
    assert badly.wait() == 0 and badly.out.split("\t")[:3] == ["report", node.address, "node_gone"]


def test_alerts_are_set_up_and_the_health_check_follows_the_node(lab):
    alerts = Page("docs/manual/operating.md").section("Get alerts")
    settings, prometheus = (block.text for block in alerts.blocks("toml", "yaml"))
    port = str(lab.port())
    (lab.dir / "raa.conf").write_text(settings.replace("0.0.0.0:9464", port) + 'log-format = "json"')
    node, = lab.group(1, "--config", "raa.conf")
    check = alerts.steps[-1].command.replace("9464", port)
    wait_until(lambda: start(node, check, no_proxy="*").wait() == 0, "the check to pass")
    node.client("drain", check=True)
    assert start(node, check, no_proxy="*").wait() == 22
    assert wait_until(node.process.json_lines)

    config = prometheus.replace("/usr/share/raa/alerts.yml", str(RULES))
    (lab.dir / "prometheus.yml").write_text(config)
    assert "1 rule files found" in promtool(lab, "check", "config", "prometheus.yml").out
