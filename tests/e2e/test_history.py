"""raa history, and the files that it comes from."""
import itertools
import shutil

import pytest

from harness import BUILD, ROOT, wait_until
from harness.database import opened
from harness.prometheus import scrape
from harness.wire import Connection
from jobs import claims, hold

HOSTILE = "a\n\x1b[2J\u009b"
SAMPLE = ROOT / "tests/samples/history-1"


def history(node, *words):
    return node.client("history", "--json", *words, check=True).json_lines()


def complete_from(node):
    time, = {past["complete_from_us"] for past in history(node)}
    return time


def began(node, lock):
    return history(node, lock)[0]["began_us"]


def now(node):
    return Connection(node).call(type="inspect", id=1)["time_us"]


def without_completeness(holds):
    return [{field: value for field, value in past.items() if "complete" not in field} for past in holds]


def endings(node, *words):
    return [(past["lock"], past["reason"]) for past in history(node, *words)]


def take_turns(node, names):
    """Returns the tokens."""
    client = Connection(node)
    tokens = []
    for number, name in enumerate(names, 1):
        tokens.append(client.acquire(name, 2 * number)["token"])
        client.send(type="release", id=2 * number)
        assert client.call(type="renew", id=2 * number + 1)["type"] == "renewed"
    client.close()
    return tokens


def alone(lab, *options, state=True):
    return lab.group(1, *options, state=state, start=False)[0]


def listening(node):
    node.start().process.wait_for("listens")
    return node


def in_touch(node):
    """It can tell the group's history once every member is up, which is long before it is ready."""
    def all_up():
        status = node.status()
        return status["standing"] != "forming" and all(member["up"] for member in status["members"])

    wait_until(all_up, "every member to be up")
    return node


def started(node):
    return in_touch(listening(node))


def test_the_members_records_are_merged_across_reclaims_and_crashes(lab):
    a, b, c = group = lab.group(3, lease="3s", state=True)
    tokens = [int(node.client("lock", "--show-command", "x", "-c", "echo $RAA_TOKEN", check=True).out)
              for node in (c, a, b, a)]
    b.client("lock", "--show-command", "-s", HOSTILE, "true", HOSTILE, check=True)
    hold(c, "open")

    holds = history(b, "x")
    assert [(past["token"], past["node"], past["reason"]) for past in holds] == [
        (token, node.address, "released") for token, node in zip(tokens, (c, a, b, a))]
    assert all("echo $RAA_TOKEN" in past["command"] and past["user"] and past["held_us"] > 0 and
               past["waited_us"] >= 0 for past in holds)
    assert endings(a)[4:] == [(HOSTILE, "released"), ("open", "held")]
    assert endings(a, "--since", "0") == [("open", "held")]
    assert len(history(a, "--since", "1h")) == 6
    text = b.client("history", HOSTILE, check=True).out
    assert text[:-1].isprintable() and ", shared, " in text and text.endswith("; released, exit code 0\n")

    a.client("status", "--wait", "20s", "--safe-to-restart", check=True)
    job = hold(a, "kept", line="echo inside; until [ -e done ]; do sleep 0.05; done")
    before, = history(b, "kept")
    assert a.hand_over() == 0
    started(a)
    wait_until(lambda: claims(a, "kept", "holders"), "the hold to be reclaimed")
    (lab.dir / "done").touch()
    assert job.wait() == 0
    after, = history(b, "kept")
    assert (after["reason"], after["reclaimed"]) == ("released", True)
    assert (after["token"], after["waited_us"]) == (before["token"], before["waited_us"])

    for node in group:
        node.kill()
    listening(a)
    listening(b)
    done = wait_until(lambda: (it := a.client("history", "x")).out.count("\n") == 3 and it, "b to answer")
    assert done.code == 69 and done.err.startswith(f"raa: {c.address} did not answer")
    assert "complete_from" not in a.client("history", "--json").out
    assert "no such hold" not in a.client("history", "y").err
    started(c)
    in_touch(a)
    assert without_completeness(history(a, "x")) == without_completeness(holds)
    cut_off, = history(a, "open")
    assert cut_off["reason"] == "node_gone" and "held_us" not in cut_off


def test_a_break_and_a_wait_for_a_semaphore_are_told(lab):
    port = lab.port()
    node = alone(lab, "--metrics", port, "--ephemeral", state=False).start().wait_ready()
    first = hold(node, "pool", "--limit", "1", "--label", HOSTILE)
    second = node.start_client("lock", "--limit", "1", "pool", "true")
    waiter, = wait_until(lambda: [it for it in claims(node, "pool", "waiters") if it["age_us"] > 300_000])
    values = wait_until(lambda: scrape(port))  # its slots are no holds
    assert [values[f"raa_{name}"] for name in ("holders", "waiters", "entries_total")] == [1, 1, 1]
    assert values['raa_lock_oldest_wait_seconds{lock="pool"}'] > 0
    node.client("break", "pool", "--reason", HOSTILE, check=True)
    assert (first.wait(), second.wait()) == (75, 0)
    broken, next_one = history(node)
    assert (broken["reason"], broken["broken"]["reason"], broken["label"]) == ("broken", HOSTILE, HOSTILE)
    assert (next_one["slot"], next_one["limit"]) == (1, 1) and next_one["waited_us"] >= waiter["age_us"]
    assert all(line.isprintable() for line in node.client("history").out.split("\n")[:-1])


def test_it_is_bounded_and_keeps_the_latest_and_what_is_still_held(lab):
    on_disk = alone(lab, "--history-size=256K").start()
    in_memory = alone(lab, "--history-size=256K", "--ephemeral", state=False).start()
    for node in (on_disk, in_memory):
        hold(node.wait_ready(), "leader", line="echo inside; exec sleep 600")
        tokens = take_turns(node, ["x" * 255] * 1000)
        leader, *rest = history(node)
        assert (leader["lock"], leader["reason"]) == ("leader", "held")
        assert 100 < len(rest) < 1000 and [past["token"] for past in rest] == tokens[-len(rest):]
        assert {past["reason"] for past in rest[1:]} == {"released"}
        since = complete_from(node)
        assert leader["began_us"] < since <= rest[0]["began_us"] + rest[0]["held_us"]
        dropped, covered = (node.client("history", "y", "--since", span).err for span in ("1h", "0"))
        assert "no such hold" not in dropped and "holds that ended earlier may be missing" in dropped
        assert "no such hold is on record; the history is complete from 2" in covered
    assert sum(path.stat().st_size for path in on_disk.state_dir.glob("history*")) <= 256 * 1024
    in_memory.kill()
    assert history(started(in_memory)) == []


def test_a_flood_of_programs_holds_leaves_the_commands(lab):
    node = alone(lab, "--history-size=128K").start().wait_ready()
    node.client("lock", "backup", "true", check=True)
    node.client("acquire", "reboot", "--ttl", "1h", "--owner", "ann", check=True)
    node.client("release", "reboot", "--owner", "ann", check=True)
    take_turns(node, [f"row {number}" for number in range(2000)])
    backup, reboot, *rest = history(node)
    assert (backup["lock"], reboot["lock"]) == ("backup", "reboot") and 50 < len(rest) < 2000
    assert backup["commands_complete_from_us"] < backup["began_us"] < backup["complete_from_us"]
    assert ", and for commands from 2" in node.client("history", "backup").err


def test_it_tells_how_a_command_ended(lab):
    node = alone(lab).start().wait_ready()
    for words in (["x", "true"], ["x", "-c", "exit 3"], ["--max-hold", "100ms", "x", "sleep", "600"]):
        node.client("lock", *words)
    assert [(past["reason"], past["ended"], past["exit_code"]) for past in history(node)] == [
        ("released", "exited", 0), ("released", "exited", 3), ("released", "max_hold", 124)]
    assert [line.split("; ")[-1] for line in node.client("history").out.splitlines()] == [
        "released, exit code 0", "released, exit code 3", "released, ended by --max-hold, exit code 124"]


def test_a_durable_hold_has_one_line_whichever_nodes_know_of_it(lab):
    a, b, c = lab.group(3, lease="2s", state=True)
    for lock, ttl in [("released", "1h"), ("expired", "1s"), ("broken", "never"), ("held", "1h"),
                      ("unknown", "1h")]:
        a.client("acquire", lock, "--ttl", ttl, "--owner", "ann", check=True)
    a.client("acquire", "held", "--ttl", "1h", "--owner", "ann", check=True)
    b.client("release", "released", "--owner", "ann", check=True)
    b.client("break", "--force", "broken", check=True)
    wait_until(lambda: endings(c, "expired") == [("expired", "expired")], "it to expire")
    c.stop()
    c.start("--history-size=0").wait_ready().client("release", "unknown", "--owner", "ann", check=True)

    holds = history(b)
    assert [(past["lock"], past["reason"], past["owner"], past["node"]) for past in holds] == [
        (lock, lock, "ann", a.address) for lock in ("released", "expired", "broken", "held", "unknown")]
    assert holds[1]["held_us"] >= 10**6 and 0 < holds[3]["left_us"] < 3600 * 10**6
    assert "held_us" not in holds[4]
    assert endings(b, "--since", "0") == [("held", "held")]
    *_, held, unknown = b.client("history").out.splitlines()
    assert ", owner ann, " in held and "; still held, " in held and held.endswith(" left")
    assert unknown.endswith("; no longer held, and its end is not on record")


def test_a_clean_restart_keeps_it_complete(lab):
    node = alone(lab).start().wait_ready()
    take_turns(node, ["first"])
    since = complete_from(node)
    assert since < began(node, "first")
    for stop in (node.stop, node.hand_over):
        assert stop() == 0
        assert complete_from(started(node)) == since


def crash(node):
    node.restart()


def pause_the_history(node):
    node.stop()
    take_turns(node.start("--history-size=0").wait_ready(), ["missing"])
    node.stop()
    node.start()


def remove_the_file(node):
    (node.state_dir / "history").unlink()


def remove_the_log(node):
    node.stop()
    (node.state_dir / "history-wal").unlink()
    node.start()


def damage_a_record(node):
    take_turns(node, ["second"])
    node.stop()
    with opened(node.state_dir / "history") as database:
        database.execute("UPDATE holds SET records = substr(records, 2) WHERE lock = ?", [b"second"])
    node.start()


def stop_with_records_unwritten(node):
    history(node)
    file = node.state_dir / "history"
    aside = file.rename(node.lab.dir / "aside")
    file.mkdir()
    take_turns(node, ["missing"])
    node.process.wait_for("history is held back")
    node.stop()
    file.rmdir()
    aside.rename(file)
    node.start()


def form_a_new_group(node):
    node.stop()
    node.options += ["--lease=1100ms"]
    node.start("--new-group")


@pytest.mark.parametrize("lose", [crash, pause_the_history, remove_the_file, remove_the_log, damage_a_record,
                                  stop_with_records_unwritten, form_a_new_group])
def test_it_is_complete_only_from_the_last_moment_when_records_can_have_been_lost(lab, lose):
    node = alone(lab).start().wait_ready()
    take_turns(node, ["first"])
    assert complete_from(node) < began(node, "first")
    before = now(node)
    lose(node)
    take_turns(node.wait_ready(), ["last"])
    history(node)
    after = now(node)
    since = complete_from(node)
    assert before < since < after
    node.stop()
    assert complete_from(started(node)) == since


def test_a_history_in_memory_is_complete_from_its_node_s_start(lab):
    node = alone(lab, "--ephemeral", state=False).start().wait_ready()
    before = now(node)
    node.stop()
    take_turns(node.start().wait_ready(), ["x"])
    assert before < complete_from(node) < began(node, "x")


def test_a_removed_member_takes_its_holds_along(lab):
    a, _, c = lab.group(3, lease="2s", state=True)
    for node in a, c:
        take_turns(node, [node.address])
    missing = began(a, c.address)
    assert complete_from(a) < missing
    a.client("member", "remove", c.address, check=True)
    assert endings(a) == [(a.address, "released")] and complete_from(a) > missing


def test_a_group_that_has_yet_to_form_has_members_missing(lab):
    node = lab.group(3, state=True, start=False)[0]
    node.peers = []
    done = listening(node).client("history")
    assert done.code == 69 and "yet to form" in done.err


def test_the_sample_of_version_2_says_from_when_it_is_complete(lab):
    node, = lab.group(1, state=True, hosts=lab.network(1), start=False)
    node.listen, node.peers = 1234, []  # the sample's address
    shutil.copytree(ROOT / "tests/samples/history-2", node.state_dir)
    assert endings(started(node)) == [("before the crash", "released"), ("after it", "released")]
    assert began(node, "before the crash") < complete_from(node) < began(node, "after it")


SAMPLE_ENDINGS = [("backup", "released"), ("schema", "broken"), ("pool", "released"), ("report", "node_gone")]


def test_the_sample_of_version_1_is_migrated_and_damage_costs_only_itself(lab):
    node = alone(lab)
    shutil.copytree(SAMPLE, node.state_dir)
    assert endings(started(node)) == SAMPLE_ENDINGS
    assert history(node, "schema")[0]["broken"] == {"user": "ann", "host": "beta", "reason": "stuck\n"}
    assert node.client("history", "schema").out.endswith("; broken by ann@beta: stuck\\n\n")

    node.kill()
    shutil.copytree(SAMPLE, node.state_dir, dirs_exist_ok=True)
    file = node.state_dir / "history"
    file.write_bytes(file.read_bytes().replace(b"schema", b"scheme")[:-20])
    started(node).wait_ready().client("lock", "later", "true", check=True)
    assert endings(node) == [SAMPLE_ENDINGS[0], SAMPLE_ENDINGS[2], ("later", "released")]


def test_a_crash_at_any_step_of_the_migration_loses_nothing(lab):
    node = alone(lab)
    for step in itertools.count(1):
        shutil.copytree(SAMPLE, node.state_dir)
        node.start(env={"LD_PRELOAD": BUILD / "raa_test_faults.so", "RAA_TEST_CRASH_AT": str(step)})
        wait_until(lambda: not node.process.running or node.client("history").code == 0, "a crash or a page")
        survived = node.process.running
        node.kill()
        assert endings(started(node)) == SAMPLE_ENDINGS and not (node.state_dir / "history.old").exists()
        node.kill()
        shutil.rmtree(node.state_dir)
        if survived:
            break
    assert step > 10


@pytest.mark.parametrize("change, complaint", [("PRAGMA user_version = 4", "format version 4"),
                                               ("DROP TABLE holds", "is damaged")])
def test_a_damaged_or_newer_database_is_reported_and_left_alone_while_locks_go_on(lab, change, complaint):
    port = lab.port()
    node = alone(lab, "--metrics", port).start().wait_ready()
    node.stop()
    file = node.state_dir / "history"
    with opened(file) as database:
        database.execute(change)
    before = file.read_bytes()
    node.start().wait_ready().client("lock", "x", "true", check=True)
    node.process.wait_for(complaint)
    assert complaint in node.client("history", check=True).err and file.read_bytes() == before
    wait_until(lambda: scrape(port).get("raa_history_fault") == 1, "the metric to show it")
    file.unlink()
    wait_until(lambda: endings(node, "x") == [("x", "released")], "the record to be written after all")
