"""raa acquire, renew and release."""
import json
import random
import shutil
import signal

import pytest

from harness import BRIEF_WAIT, PATIENT, Keys, wait_until
from harness.prometheus import get, promtool, scrape
from jobs import claims, hold

# A host's turn, in which it keeps a marker for its slot. The kernel lets only one mkdir of a name succeed.
# No process of the host is alive from its acquire to its release, as in a reboot.
ROLL = """
until [ -e enough ]; do
    on_any() { until RAA_NODE=$(shuf -n 1 sockets) raa "$@" 2>>errors; do sleep 0.1; done; }
    slot=$(on_any acquire reboot --limit 2 --owner $0 --ttl never -w 5s --json | jq .slot)
    mkdir slot-$slot || echo $0 $slot >>overlaps
    echo $0 $slot >>turns
    sleep 0.2
    rmdir slot-$slot
    on_any release reboot --owner $0 -E 0
done"""


@pytest.fixture(scope="module")
def keys(shared_lab):
    keys = Keys(shared_lab)
    keys.web, keys.other = keys.make("web"), keys.make("other")
    keys.admin = keys.make("admin", "--role", "admin")
    return keys


@pytest.fixture(scope="module")
def group(shared_lab, keys):
    return shared_lab.group(3, *PATIENT, *keys.options, lease="2s", state=True)


def acquire(node, *words):
    return json.loads(node.client("acquire", "--json", *words, check=True).out)


def test_a_hold_is_taken_renewed_and_released_through_any_node(group):
    a, b, c = group
    token = a.client("acquire", "plain", "--ttl", "1h", "--owner", "ann", check=True).out.strip()
    assert b.client("lock", "-n", "plain", "true").code == 1
    assert b.client("acquire", "plain", "--ttl", "1h", "-w", BRIEF_WAIT, "-E", 9).code == 9
    assert c.client("acquire", "plain", "--ttl", " NEVER ", "--owner", "ann", "-n").out.strip() == token
    [holder] = claims(b, "plain", "holders")
    assert (holder["owner"], holder["left_us"], holder["token"]) == ("ann", None, int(token))

    assert b.client("renew", "plain", "--token", token + "\r\n").code == 0
    assert c.client("release", "plain", "--owner", "ann").code == 0
    assert a.client("renew", "plain", "--token", token).code == 75
    assert a.client("release", "plain", "--token", token).code == 1
    assert a.client("release", "plain", "--owner", "ann", "-E", 0).output == ""
    assert int(b.client("lock", "plain", "printenv", "RAA_TOKEN").out) > int(token)


def test_callers_with_no_owner_never_share_a_hold(group):
    first, second = (acquire(group[0], "anonymous", "-s", "--ttl", "1h") for _ in range(2))
    assert first["token"] != second["token"] and first["owner"] != second["owner"]
    assert 0.85 * 3600e6 < first["valid_for_us"] < 0.9 * first["ttl_us"]


def test_a_hold_ends_after_its_ttl(group):
    group[0].client("acquire", "brief", "--ttl", "1s", check=True)
    [holder] = claims(group[1], "brief", "holders") or [{"left_us": 0}]  # a loaded machine may be that slow
    assert holder["left_us"] <= 1e6
    assert group[1].client("lock", "brief", "true").code == 0


def test_an_interrupted_wait_leaves_nothing(group):
    holder = hold(group[0], "interrupted")
    waiter = group[1].start_client("acquire", "interrupted", "--ttl", "never")
    wait_until(lambda: claims(group[2], "interrupted", "waiters"))
    assert waiter.stop(signal.SIGINT) == -signal.SIGINT
    holder.stop()
    assert group[2].client("lock", "interrupted", "true").code == 0


def test_only_the_same_key_or_an_admin_touches_a_hold(group, keys):
    web, other, admin = (key.at(*group) for key in (keys.web, keys.other, keys.admin))
    token = acquire(web, "keyed", "--ttl", "1h", "--owner", "ci")["token"]
    assert other.client("acquire", "keyed", "--ttl", "1h", "--owner", "ci", "-n").code == 1
    for words in ["renew", "--token", token], ["release", "--owner", "ci"], ["break", "--force"]:
        assert other.client(words[0], "keyed", *words[1:]).code == 77
    assert web.client("renew", "keyed", "--owner", "ci").code == 0
    assert admin.client("release", "keyed", "--owner", "ci").code == 0


def test_a_break_stops_renewals_and_a_watch_follows_the_hold(group):
    watch = group[2].start_client("status", "watched", "--watch")
    watch.wait_for("is free")
    group[0].client("acquire", "watched", "--ttl", "1h", "--owner", "a\x1b[2J", check=True)
    watch.wait_for(r"by the owner 'a\\x1b\[2J'.* left")
    broken = group[1].client("break", "watched", "--reason", "why", check=True)
    assert "can no longer be renewed" in broken.out
    watch.wait_for("broken by .*: why")
    renewal = group[0].client("renew", "watched", "--owner", "a\x1b[2J")
    assert renewal.code == 75 and "why" in renewal.err
    assert group[1].client("lock", "-n", "watched", "true").code == 1
    group[1].client("break", "watched", "--force", check=True)
    wait_until(lambda: watch.out.count("is free") == 2)


def test_a_break_that_is_refused_breaks_no_hold(group):
    for owner, ttl in ("a", "1h"), ("b", "never"), ("c", "1h"):
        group[0].client("acquire", "mixed", "-s", "--owner", owner, "--ttl", ttl, check=True)
    refused = group[1].client("break", "mixed")
    assert refused.code == 64 and "the owner 'b'" in refused.err
    assert [group[2].client("renew", "mixed", "--owner", owner).code for owner in "abc"] == [0, 0, 0]


def test_a_hold_of_a_path_keeps_out_its_other_spellings(group):
    group[0].client("acquire", "/no/such/file", "--ttl", "1h", check=True)
    assert group[1].client("lock", "-n", "/no/such/../such/file", "true").code == 1


@pytest.mark.parametrize("words, advice", [
    ("acquire x", "--ttl never"), ("acquire x --ttl 0", "above 0"), ("acquire x --ttl soon", "--ttl"),
    ("acquire /a/../b --ttl 1h", "give '/b'"), ("once --per 15 x true", "as in 15m"),
    ("acquire x --ttl 1h -s --limit 2", "one of them"), ("acquire x sleep --ttl 1h", "no command"),
    ("renew x", "either"), ("release x --token 1 --owner a", "either"),
    ("release x --token t", "whole number")])
def test_wrong_usage_names_the_fix(group, words, advice):
    done = group[0].client(*words.split())
    assert done.code == 64 and advice in done.err


@pytest.mark.parametrize("options, cause", [
    (["--ephemeral"], "ephemeral"), (["-a", "maekawa"], "runs maekawa")])
def test_other_groups_refuse_them(lab, options, cause):
    node, = lab.group(1, *options)
    for words in ["acquire", "x", "--ttl", "1h"], ["lock", "--at-least", "1h", "x", "true"]:
        done = node.client(*words)
        assert done.code == 64 and cause in done.err


def test_metrics_show_the_owner_and_the_time_left(lab):
    port = lab.port()
    node, = lab.group(1, "--metrics", port)
    for owner, ttl in ("ann", "1h"), ("bob", "never"):
        acquire(node, "x", "-s", "--owner", owner, "--ttl", ttl)
    values = wait_until(lambda: scrape(port))
    left = sorted(value for name, value in values.items() if name.startswith("raa_durable_hold_left_seconds"))
    assert (values["raa_durable_holds"], values["raa_holders"]) == (2, 0)
    assert 3500 < left[0] < 3600 and left[1] == float("inf")
    promtool(lab, "check", "metrics", input=get(port, "/metrics")[1])


def test_at_least_outlives_a_restart_of_every_node(lab):
    group = lab.group(3, *PATIENT, lease="2s", state=True)
    group[0].client("lock", "--at-least", "30m", "x", "true", check=True)
    for node in group:
        node.restart()
    group.wait_ready()
    assert group[1].client("lock", "-w", BRIEF_WAIT, "x", "true").code == 1
    assert claims(group[2], "x", "holders")[0]["kept_us"] > 29 * 60e6


def test_six_hosts_roll_two_at_a_time_while_nodes_are_killed_restarted_and_replaced(lab):
    def turns():
        return (lab.dir / "turns").read_text().splitlines()

    def go_on():
        before = len(turns())
        wait_until(lambda: len(turns()) >= before + 3, "more turns")

    def list_sockets():
        (lab.dir / "new").write_text("".join(f"{node.socket}\n" for node in group))
        (lab.dir / "new").replace(lab.dir / "sockets")

    def await_safety():
        group[0].client("status", "--safe-to-restart", "--wait", "30s", check=True)

    dice = random.Random(1)
    group = lab.group(3, state=True)
    (lab.dir / "turns").touch()
    list_sockets()
    hosts = [lab.start("sh", "-c", ROLL, f"host{number}") for number in range(6)]
    go_on()
    for _ in range(2):
        dice.choice(group).restart()
        go_on()
        for node in group:
            node.kill()
        group.start()
        go_on()

    await_safety()
    group[1].kill()
    shutil.rmtree(group[1].state_dir)
    group[1].start()
    go_on()
    await_safety()
    old, new = group.pop(), lab.applicant(group[0]).start()
    old.kill()
    group[0].client("member", "replace", old.address, new.address, check=True)
    group.append(new)
    list_sockets()
    go_on()

    (lab.dir / "enough").touch()
    assert [host.wait() for host in hosts] == [0] * 6
    assert not (lab.dir / "overlaps").exists()
    assert {turn.split()[0] for turn in turns()} == {f"host{number}" for number in range(6)}
    assert {turn.split()[1] for turn in turns()} == {"1", "2"}
    assert not claims(group[0], "reboot", "holders")
