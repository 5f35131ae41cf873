"""What a node does when no option says otherwise: it remembers, and it trusts only its own user."""
import itertools
import os
import re
import shutil
import stat

import pytest

from harness import BUILD, MONITOR, RAA, Group, Keys
from harness.mounts import OWN_SOCKETS, Mounts
from harness.pages import Page
from jobs import hold

NOBODY = 65534


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_group_remembers_through_a_restart_of_every_node(lab):
    a, b, c = group = lab.group(3)
    for count in "123":
        done = a.client("once", "--key", "v1", "--at-most-once", "migrate", "echo", "ran", check=True)
        assert done.out == ("ran\n" if count == "1" else "")
        assert b.client("eventcount", "advance", "jobs").out == f"{count}\n"
        group.stop()
        group.start().wait_ready()


def test_a_check_finds_that_the_options_do_not_fit_the_stored_group(lab):
    node, = lab.group(1)
    check = ["raa", "serve", "-l", node.port, "-n", 1, "--check"]
    assert lab.run(*check, "--lease", "1s").code == lab.run(*check, "--new-group").code == 0
    refused = lab.run(*check)
    assert refused.code == 78 and "--lease 1s" in refused.err


def test_founders_that_were_replaced_form_no_second_group(lab):
    founders = lab.group(3)
    successors = Group(lab.applicant(*founders, state=False).start() for _ in founders)
    for old, new in zip(founders, successors):
        old.client("member", "replace", old.address, new.address, check=True)
        assert old.process.wait() == 0
    holder = hold(successors[0], "x")
    assert [node.process.wait() for node in founders.start()] == [78] * 3
    assert str(lab.dir / "xdg/raa" / founders[0].address) in founders[0].process.err
    assert holder.running


@pytest.mark.parametrize("xdg, place", [("{}/state", "state/raa"), (None, "home/.local/state/raa"),
                                        ("", "home/.local/state/raa"), ("relative", "home/.local/state/raa")])
def test_each_address_has_a_private_state_directory(lab, xdg, place):
    group = lab.group(2, start=False)
    for node in group:
        node.start(umask=0, env={"HOME": lab.dir / "home", "XDG_STATE_HOME": xdg and xdg.format(lab.dir)})
    group.wait_ready()
    group[0].client("lock", "x", "true", check=True)
    at = re.search(r"\d+", group[0].client("checkpoint", "take", check=True).out)[0]
    group.stop()
    own = lab.dir / place
    assert {path.name for path in own.iterdir()} == {"secret", *group.addresses}
    files = {path.name for path in (own / group[0].address).iterdir()}
    assert files == {"state", "saves", "history", "history-wal", f"checkpoint-{at}"}
    assert all(mode(path) == (0o700 if path.is_dir() else 0o600) for path in [own, *own.rglob("*")])


def test_files_that_were_open_to_others_are_made_private(lab):
    node, = lab.group(1, state=True)
    node.client("lock", "x", "true", check=True)
    node.client("checkpoint", "take", check=True)
    node.stop()
    ours = list(node.state_dir.iterdir())
    (node.state_dir / "notes").touch()
    for path in node.state_dir.iterdir():
        path.chmod(0o644)
    node.start().wait_ready()
    assert {mode(path) for path in ours} == {0o600} and mode(node.state_dir / "notes") == 0o644


@pytest.mark.parametrize("loop, options", [(False, ["--ephemeral"]), (True, [])], ids=["serve", "loop"])
def test_an_ephemeral_group_keeps_nothing_and_refuses_what_it_would_forget(lab, loop, options):
    a, b = group = lab.group(2, *options, loop=loop)
    holder = hold(a, "x")
    for words in [("once", "--per", "day", "y", "echo", "ran"),
                  ("once", "-n", "-E", "0", "--key", "k", "x", "true"),
                  ("lock", "--at-least", "1m", "y", "echo", "ran"), ("member", "remove", b.address),
                  ("member", "add", "localhost:1"), ("checkpoint", "take")]:
        done = a.client(*words)
        assert (done.code, done.out) == (64, "") and "ephemeral" in done.err
    assert holder.running and a.status()["ephemeral"] and "ephemeral" in a.client("status").out
    group.stop()
    assert [path.name for path in (lab.dir / "xdg/raa").iterdir()] == ["secret"]


@pytest.mark.parametrize("ephemeral, advice",
                         [(True, "--state-dir|a state directory"), (False, "with --ephemeral")])
@pytest.mark.parametrize("join", [True, False])
def test_a_node_that_differs_in_being_ephemeral_is_refused(lab, ephemeral, advice, join):
    a, b = lab.group(2, *([] if ephemeral else ["--ephemeral"]))
    b.stop()
    b.options = ["--join", a.address] if join else ["-n", 2, "--lease", "1s"]
    assert b.start(*(["--ephemeral"] if ephemeral else [])).process.wait() == 78
    assert re.search(advice, b.process.err)


def test_the_line_wins_over_a_configuration_file_on_where_state_goes(lab):
    (lab.dir / "keeps").write_text("state-dir = kept\n")
    (lab.dir / "forgets").write_text("ephemeral = true\n")
    check = ["raa", "serve", "-l", lab.port(), "--check"]
    assert "ephemeral" in lab.run(*check, "--config", "keeps", "--ephemeral", check=True).out
    assert "'other'" in lab.run(*check, "--config", "forgets", "--state-dir", "other", check=True).out
    assert lab.run(*check, "--ephemeral", "--state-dir", "other").code == 64


def test_a_node_rejoins_on_a_processor_whose_random_numbers_are_zero(lab):
    group = lab.group(3, start=False)
    broken = {"LD_PRELOAD": BUILD / "raa_test_faults.so", "RAA_TEST_ZERO_RANDOM": 1}
    for node in group:
        node.start(env=broken)
    group.wait_ready()
    group[0].kill()
    group[0].start(env=broken).wait_ready()
    group[0].process.wait_for(" joins ")
    assert group[0].client("lock", "-w", "10s", "x", "true").code == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_another_user_can_neither_watch_a_loopback_group_nor_take_a_seat(lab):
    a, b, c = group = lab.group(3)
    holder = hold(a, "x")
    c.stop()
    lab.dir.chmod(0o755)
    home = lab.dir / "nobody"
    lab.run("cmake", "--install", BUILD, "--prefix", home, check=True)
    shutil.chown(home, NOBODY)
    as_nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": {"XDG_STATE_HOME": home}}

    assert lab.run(home / "bin/raa-monitor", "--duration", "2s", a.address, **as_nobody).code == 77
    for options, complaint in [([], "secrets differ"), (["--insecure"], "this one has none")]:
        intruder = lab.start(home / "bin/raa", "serve", "-l", c.port, "--lease", "1s", "--socket", home / "s",
                             *options, *group.addresses, **as_nobody)
        intruder.wait_for(complaint)
        assert lab.run(home / "bin/raa", "break", "--node", home / "s", "x", **as_nobody).code != 0
        intruder.stop()
    assert holder.running
    assert lab.monitor("--duration", "1s", a.address).wait() in (0, 2)


@pytest.mark.skipif(os.geteuid() != 0, reason="giving a file away needs root")
def test_a_secret_that_another_user_has_planted_is_refused(lab):
    planted = lab.dir / "xdg/raa"
    planted.mkdir(parents=True)
    lab.run(RAA, "keygen", planted / "secret", check=True)
    shutil.chown(planted, NOBODY)
    for done in (lab.run(RAA, "-l", lab.port(), "--socket", "s"), lab.run(MONITOR, lab.port())):
        assert done.code == 77 and "another user's" in done.err


def test_nodes_that_start_together_make_one_secret(lab):
    group = lab.group(12, "--ephemeral", lease="10s", start=False).start()
    assert len({node.process.wait_for(r"the fingerprint (\w{8})")[1] for node in group}) == 1
    assert [path.name for path in (lab.dir / "xdg/raa").iterdir()] == ["secret"]


def test_insecure_turns_the_users_secret_off(lab):
    node, = lab.group(1, "--insecure", "--ephemeral")
    assert lab.monitor("--insecure", "--duration", "1s", node.address).wait() == 0
    assert not (lab.dir / "xdg").exists()
    refused = lab.monitor(node.address)
    assert refused.wait() == 77 and "--insecure" in refused.err


def test_files_that_are_open_to_every_user_are_refused(lab):
    keys = Keys(lab)
    key = keys.make("web")
    config, state = lab.dir / "raa.conf", lab.dir / "state"
    config.write_text("lease = 1s\n")
    state.mkdir()
    node = [RAA, "serve", "-l", lab.port(), "--check", "--config", config, "--state-dir", state,
            *keys.options]
    own_secret = [RAA, "serve", "-l", 1234, "--check"]
    lab.group(1)  # which makes it
    remote = ["--key-file", key.path]
    for path, refused, allowed, commands in [
            (keys.secret, [0o604, 0o602], 0o640, [node, [MONITOR, "--secret-file", keys.secret]]),
            (lab.dir / "xdg/raa/secret", [0o644], 0o600, [own_secret, [MONITOR]]),
            (key.path, [0o644, 0o602], 0o640, [[RAA, "status", *remote], [MONITOR, *remote]]),
            (keys.list, [0o666], 0o664, [node]), (config, [0o666], 0o664, [node]),
            (state, [0o1777], 0o775, [node])]:
        for bits, command in itertools.product(refused, commands):
            path.chmod(bits)
            done = lab.run(*command)
            assert done.code == 77 and "chmod o-" in done.err and str(path) in done.err
        path.chmod(allowed)
        lab.run(*node, check=True)


# A remote client, as the README of a release showed it.
WITH_A_KEY = """
[ -e secret ] || ./raa keygen secret
[ -e web.key ] || ./raa keygen --client web --secret-file secret web.key >>clients
for port in 1234 1235 1236; do
    ./raa serve -q --lease 2s --secret-file secret --clients clients -l $port 1234 1235 1236 &
done
PYTHONPATH=build/python python3 -c '
import raa
client = raa.Client("localhost:1234,localhost:1235", key_file="web.key")
with client.lock("orders", timeout=30) as hold:
    print(hold.token)'
kill $(jobs -p); wait"""


def test_the_examples_on_one_host_work_twice_in_any_order(lab):
    host = Mounts(lab, OWN_SOCKETS, lab.network(1)[0])
    for name, target in [("raa", RAA), ("raa-monitor", MONITOR), ("build", BUILD)]:
        (lab.dir / name).symlink_to(target)

    def lock():
        [lines] = Page("README.md").section("Lock something").blocks()
        done = lab.run("bash", "-ec", lines.text, host=host, check=True)
        assert re.search(r"^my turn, with token \d+$", done.out, re.MULTILINE)

    def program():
        assert lab.run("bash", "-ec", WITH_A_KEY, host=host, check=True).out.strip().isdigit()

    def study():
        [lines] = Page("docs/course/README.md").section("Start nodes by hand").blocks()
        *nodes, monitor = lines.text.splitlines()
        started = [lab.start(*line.split(), host=host) for line in nodes]
        lab.run(*monitor.split(), "--entries", 1, host=host, check=True)
        assert [node.stop() for node in started] == [0] * 3

    for example in [lock, lock, program, program, study, study, lock, study, program, lock]:
        example()
