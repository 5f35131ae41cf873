"""raa-monitor's recordings and metrics. tests/unit/monitor has the finer points of reading a recording."""
import json
import os
import re
import resource
import shutil
import stat
import subprocess
import urllib.request

import pytest

from harness import BUILD, MONITOR, ROOT, wait_until
from harness.wire import Connection

SAMPLE = ROOT / "tests/samples/recording-1.jsonl"
HOSTILE = ["</script><b>x", 'say "hi"\\', "two\nlines", "\x1b[2J\x9b\r"]


def scrape(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{port}/metrics", timeout=10) as page:
            return page.read().decode()
    except OSError:
        return ""


def series(port):
    samples = (line.rsplit(" ", 1) for line in scrape(port).splitlines() if line.startswith("raa_"))
    return {name: float(value) for name, value in samples}


def visit(node, names):
    for name in names:
        connection = Connection(node)
        assert connection.acquire(name)["type"] == "granted"
        connection.close()


def watched_group(lab, *words):
    """A group that the monitor sees from its start."""
    group = lab.group(3, lease="2s", start=False)
    group[0].start()
    monitor = lab.monitor(*words, group[0].address)
    wait_until(lambda: (lab.dir / "run.jsonl").exists() and (lab.dir / "run.jsonl").stat().st_size > 0)
    group[1].start()
    group[2].start()
    return group.wait_ready(), monitor


@pytest.mark.parametrize("algorithm, form, code", [("ricart-agrawala", "--json", 0), ("none", "--plain", 1)])
def test_a_replay_gives_every_output_of_the_live_run(lab, algorithm, form, code):
    def files(run):
        return [word for kind in ("record", "html", "shiviz") for word in (f"--{kind}", f"{run}.{kind}")]

    group = lab.group(3, "-a", algorithm, "--hold", "20ms", "--rest", 0, loop=True)
    live = lab.monitor(form, *files("live"), group[0].address)
    first = re.compile(rf'{group[0].address} +leaves|"exit","node":"{group[0].address}"')
    wait_until(lambda: len(first.findall(live.out)) > 5)
    group[0].kill()
    live.wait_for("drop")
    assert live.stop() == code

    replay = lab.run(MONITOR, form, *files("replay"), "--replay", "live.record")
    assert (replay.code, replay.out) == (code, live.out)
    for kind in ("html", "shiviz"):
        assert (lab.dir / f"replay.{kind}").read_text() == (lab.dir / f"live.{kind}").read_text()
    assert lab.run(MONITOR, form, "--replay", "replay.record").out == live.out


def test_a_recording_that_is_cut_thinned_or_damaged(lab):
    lines = SAMPLE.read_text().splitlines(keepends=True)
    last = max(index for index, line in enumerate(lines) if '"event":"enter"' in line)

    def replay(*parts):
        return lab.run(MONITOR, "--replay", "-", input="".join(parts))

    cut = replay(*lines[:last], lines[last][:50])
    assert (cut.code, cut.out.splitlines()[-1]) == (2, "verdict: incomplete (2 entries, 0 missed)")
    assert f"warning: line {last + 1} " in cut.err
    assert replay(*lines[:last], *lines[last + 1:]).code == 2
    damaged = replay(*lines[:last], "junk\n", *lines[last:])
    assert damaged.code == 65 and f"line {last + 1} " in damaged.err


@pytest.mark.parametrize("option", ["--record", "--html", "--shiviz"])
def test_its_files_are_private_and_pipes_still_work(lab, option):
    new, old, pipe = (lab.dir / name for name in ("new", "old", "pipe"))
    old.touch()
    old.chmod(0o666)
    for path in (new, old):
        lab.run(MONITOR, "--replay", SAMPLE, option, path, umask=0, check=True)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600

    os.mkfifo(pipe)
    pipe.chmod(0o644)
    reader = lab.start("cat", pipe)
    lab.run(MONITOR, "--replay", SAMPLE, option, pipe, check=True)
    assert (reader.wait(), reader.out) == (0, new.read_text())
    assert stat.S_IMODE(pipe.stat().st_mode) == 0o644
    piped = lab.start(MONITOR, "--replay", SAMPLE, option, "/dev/stdout", stdout=subprocess.PIPE)
    assert new.read_bytes().splitlines()[-1] in piped.popen.stdout.read()
    assert piped.wait() == 0


@pytest.mark.parametrize("option", ["--record", "--html", "--shiviz"])
def test_a_failed_write_is_reported(lab, option):
    for path, why in (("/dev/full", "No space"), ("missing/file", "No such file"), ("large", "too large")):
        failed = lab.run(MONITOR, "--replay", SAMPLE, option, path, stdout=subprocess.DEVNULL,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400)))
        assert failed.code == 74
        assert f"cannot write '{path}'" in failed.err and why in failed.err


def test_metrics_agree_with_the_summary_and_stay_bounded(lab):
    port = lab.port()
    (a, b, c), monitor = watched_group(lab, "--json", "--record", "run.jsonl", "--metrics", port)
    visit(a, map(str, range(50)))
    wait_until(lambda: series(port).get("raa_entries_total") == 50)
    before = series(port)
    visit(a, map(str, range(50, 250)))
    holder = Connection(b)
    holder.acquire("x")
    c.start_client("lock", "x", "true")
    requests = a.status()["messages"]["REQUEST"]
    expected = {"raa_entries_total": 251, "raa_wait_seconds_count": 251, "raa_hold_seconds_count": 250,
                "raa_holders": 1, "raa_waiters": 1, "raa_members_up": 3, "raa_overlaps_total": 0,
                "raa_missed_events_total": 0, "raa_lost_leases_total": 0, "raa_watch_incomplete": 0,
                f'raa_messages_total{{member="{a.address}",kind="REQUEST"}}': requests}
    wait_until(lambda: series(port).items() >= expected.items())
    after = series(port)
    assert after.keys() == before.keys()
    assert sum(value for name, value in after.items() if name.startswith("raa_lock_entries_total")) == 251

    taken = lab.run(MONITOR, "--metrics", port, a.address)
    assert taken.code == 69 and "port is taken" in taken.err
    assert monitor.stop() == 0
    assert monitor.json_lines()[-1]["entries"] == 251
    lab.monitor("--replay", "run.jsonl", "--metrics", replay_port := lab.port())
    wait_until(lambda: series(replay_port).items() >= expected.items())


def test_metrics_count_a_durable_hold_once_and_time_it_to_its_end(lab):
    port = lab.port()
    a, b, _ = lab.group(3, lease="2s", state=True).wait_ready()
    monitor = lab.monitor("--plain", "--record", "run.jsonl", "--metrics", port, a.address)
    monitor.wait_for("watching group")
    a.client("acquire", "pool", "--limit", 2, "--ttl", "never", "--owner", "web", check=True)
    monitor.wait_for("has stored a durable hold of pool")
    expected = {"raa_entries_total": 1, "raa_holders": 1, "raa_hold_seconds_count": 0}
    wait_until(lambda: series(port).items() >= expected.items())
    b.client("release", "pool", "--owner", "web", check=True)
    expected |= {"raa_holders": 0, "raa_hold_seconds_count": 1}
    wait_until(lambda: series(port).items() >= expected.items())
    assert monitor.stop() == 0
    assert "register" not in monitor.out
    replay = lab.run(MONITOR, "--replay", "run.jsonl", check=True)
    assert "ends the durable hold of pool for 'web'" in replay.out


def test_metrics_count_a_reclaimed_hold_once_and_name_a_failing_disk(lab):
    port = lab.port()
    a, b, c = group = lab.group(3, lease="4s", state=True, start=False)
    c.state_dir = lab.dir / 'a "b"\nc'
    group.start().wait_ready()
    monitor = lab.monitor("--plain", "--metrics", port, a.address)
    job = a.start_client("lock", "x", "-c", "echo inside; until [ -e done ]; do sleep 0.05; done")
    job.wait_for("inside")
    monitor.wait_for("enters x")
    a.restart()
    expected = {"raa_entries_total": 1, "raa_reclaims_total": 1, "raa_holders": 1, "raa_waiters": 0}
    wait_until(lambda: series(port).items() >= expected.items())
    (lab.dir / "done").touch()
    assert job.wait() == 0
    expected |= {"raa_holders": 0, "raa_hold_seconds_count": 1}
    wait_until(lambda: series(port).items() >= expected.items())

    c.state_dir.rename(lab.dir / "moved")
    c.state_dir.touch()
    assert Connection(b).call(type="drain", id=1, undo=False)["type"] == "value"
    for name in range(9):  # something to write
        c.start_client("eventcount", "advance", name)
    fault = f'raa_member_disk_fault{{member="{c.address}",cause="'
    wait_until(lambda: any(name.startswith(fault) and value for name, value in series(port).items()))
    wait_until(lambda: series(port)[f'raa_member_draining{{member="{b.address}"}}'] == 1)
    assert series(port)[f'raa_member_disk_fault{{member="{b.address}",cause=""}}'] == 0
    assert monitor.stop() == 0


def test_hostile_names_stay_text_in_lines_and_labels_and_promtool_accepts_them(lab):
    port = lab.port()
    group, monitor = watched_group(lab, "-v", "--record", "run.jsonl", "--metrics", port)
    visit(group[0], HOSTILE)
    wait_until(lambda: series(port).get("raa_entries_total") == len(HOSTILE))
    page = scrape(port)
    assert monitor.stop() == 0
    recording = (lab.dir / "run.jsonl").read_text()
    lines = map(json.loads, recording.splitlines())
    assert [it["lock"] for it in lines if it.get("event") == "enter"] == HOSTILE
    assert r"enters two\nlines" in monitor.out
    for text in (monitor.out, recording, page):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)

    promtool = shutil.which("promtool") or shutil.which("promtool", path=BUILD / "tools/usr/bin")
    if not promtool:
        pytest.skip("promtool is missing; ./launch.sh test fetches it")
    lab.run(promtool, "check", "metrics", input=page, check=True)
