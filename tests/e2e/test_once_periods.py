"""raa once --per, with the callers' wall clocks set by libfaketime."""
import datetime
import itertools
import shutil

import pytest

from harness import RAA, ROOT, wait_until
from harness.wire import Connection
from jobs import claims, hold

BERLIN, HAVANA, KOLKATA = "Europe/Berlin", "America/Havana", "Asia/Kolkata"
NAMES = (f"job {number}" for number in itertools.count())


@pytest.fixture(scope="module")
def node(shared_lab):
    return shared_lab.group(1, lease="3s", state=True)[0]


def start(node, name, per, zone, utc, speed=""):
    """The wall clock stands still at `utc`, or runs on from there at `speed`. The job prints its key."""
    instant = datetime.datetime.fromisoformat(utc + "+00:00").timestamp()
    clock = f"@{instant:.0f} {speed}" if speed else f"{instant:.0f}"
    env = {"RAA_NODE": node.socket, "TZ": zone, "FAKETIME_FMT": "%s",
           "ASAN_OPTIONS": node.lab.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    return node.lab.start("faketime", "--exclude-monotonic", "-f", clock,
                          RAA, "once", "--per", per, name, "printenv", "RAA_KEY", env=env)


def once(*how):
    """The key that it ran with, or None."""
    run = start(*how)
    assert (run.wait(), run.err) == (0, "")
    return run.out.strip() or None


# A period's first and last second, in UTC, and its key. They lie in the past, as a zone's future may change.
@pytest.mark.parametrize("zone, per, first, last, key", [
    (BERLIN, "minute", "2021-10-31 00:59:00", "2021-10-31 00:59:59", "2021-10-31 02:59"),
    (BERLIN, "hour", "2021-10-31 00:00:00", "2021-10-31 00:59:59", "2021-10-31 02h"),
    (BERLIN, "hour", "2021-10-31 01:00:00", "2021-10-31 01:59:59", "2021-10-31 02h"),
    (BERLIN, "hour", "2021-03-28 01:00:00", "2021-03-28 01:59:59", "2021-03-28 03h"),
    (BERLIN, "day", "2021-10-30 22:00:00", "2021-10-31 22:59:59", "2021-10-31"),
    (BERLIN, "day", "2021-03-27 23:00:00", "2021-03-28 21:59:59", "2021-03-28"),
    (BERLIN, "week", "2020-12-27 23:00:00", "2021-01-03 22:59:59", "2020-W53"),
    (BERLIN, "month", "2021-09-30 22:00:00", "2021-10-31 22:59:59", "2021-10"),
    (BERLIN, "15m", "2021-10-31 00:45:00", "2021-10-31 00:59:59", "2021-10-31 02:45"),
    (BERLIN, "15m", "2021-10-31 01:45:00", "2021-10-31 01:59:59", "2021-10-31 02:45"),
    (BERLIN, "6h", "2021-10-30 22:00:00", "2021-10-31 04:59:59", "2021-10-31 00:00"),
    (BERLIN, "60m", "2021-10-31 00:00:00", "2021-10-31 00:59:59", "2021-10-31 02h"),
    (KOLKATA, "20s", "2021-06-01 10:30:40", "2021-06-01 10:30:59", "2021-06-01 16:00:40"),
    (KOLKATA, "hour", "2021-06-01 10:30:00", "2021-06-01 11:29:59", "2021-06-01 16h"),
    (HAVANA, "day", "2021-03-14 05:00:00", "2021-03-15 03:59:59", "2021-03-14"),  # it begins at 01:00
    (HAVANA, "day", "2021-11-07 04:00:00", "2021-11-08 04:59:59", "2021-11-07"),  # it has 00:00 twice
    ("Australia/Lord_Howe", "hour", "2021-04-03 15:00:00", "2021-04-03 15:29:59", "2021-04-04 01h")])
def test_a_period_has_its_own_seconds_and_no_others(node, zone, per, first, last, key):
    def moved(utc, seconds):
        return str(datetime.datetime.fromisoformat(utc) + datetime.timedelta(seconds=seconds))

    for ran, skipped in (first, last), (last, first):
        name = next(NAMES)
        assert once(node, name, per, zone, moved(first, -1)) and once(node, name, per, zone, moved(last, 1))
        assert once(node, name, per, zone, ran) == key
        assert once(node, name, per, zone, skipped) is None


def test_a_minute_that_summer_time_repeats_runs_twice(node):
    times = ["2027-10-31 00:10:00", "2027-10-31 01:10:00", "2027-10-31 00:10:30", "2027-10-31 01:10:30"]
    keys = [once(node, "poll", "minute", BERLIN, utc) for utc in times]
    assert keys == ["2027-10-31 02:10", "2027-10-31 02:10", None, None]
    assert "once 'poll' was last done for '2027-10-31 02:10'" in node.client("status").out


def test_callers_in_different_zones_see_each_other_s_runs(node):
    runs = [once(node, "sync", "hour", zone, "2027-06-01 10:45:00") for zone in ("UTC", BERLIN, KOLKATA)]
    assert runs == ["2027-06-01 10h", None, None]
    # Berlin's 12h is over by UTC's, which has the same key.
    assert once(node, "copy", "hour", BERLIN, "2027-06-01 10:00:00") == "2027-06-01 12h"
    assert once(node, "copy", "hour", "UTC", "2027-06-01 12:00:00") == "2027-06-01 12h"


def test_a_daily_job_at_three_in_each_hosts_own_zone_runs_once_a_day(node):
    for day in ("2027-06-01", "2027-06-02"):
        assert once(node, "report", "day", BERLIN, f"{day} 01:00:00") == day
        assert once(node, "report", "day", "America/New_York", f"{day} 07:00:00") is None


def test_an_hourly_job_does_not_stand_in_for_a_daily_one_under_the_same_lock(node):
    assert all(once(node, "backup", per, "UTC", "2027-06-01 03:00:00") for per in ("hour", "day", "minute"))


def test_a_caller_that_waits_past_its_period_leaves_the_next_one_free(node):
    holder = hold(node, "slow")
    late = start(node, "slow", "day", "UTC", "2027-06-01 12:00:00", speed="x20000")
    wait_until(lambda: [it for it in claims(node, "slow", "waiters") if it["age_us"] > 2_500_000])
    holder.stop()
    assert (late.wait(), late.out) == (0, "2027-06-01\n")
    assert once(node, "slow", "day", "UTC", "2027-06-02 12:00:00") == "2027-06-02"


def test_a_key_that_was_stored_without_an_instant_counts(node):
    client = Connection(node)
    assert client.call(type="record", id=1, name="old", key="2027-06-01", token=1, write=True)["value"] == 1
    client.close()
    assert once(node, "old", "day", BERLIN, "2027-06-01 12:00:00") is None
    assert once(node, "old", "day", BERLIN, "2027-06-02 12:00:00") == "2027-06-02"


def from_sample(lab, sample):
    node, = lab.group(1, state=True, hosts=lab.network(1), start=False)
    node.listen, node.peers = 1234, []  # the sample's address
    shutil.copytree(ROOT / "tests/samples" / sample, node.state_dir)
    return node.start().wait_ready()


def test_the_periods_that_release_1_1_stored_count(lab):
    node = from_sample(lab, "state-dir-2-records")
    assert once(node, "report", "day", BERLIN, "2027-10-31 12:00:00") is None
    assert once(node, "poll", "minute", BERLIN, "2027-10-31 00:10:30") is None
    assert all(once(node, "poll", "minute", BERLIN, f"2027-10-31 0{hour}:11:00") for hour in (0, 1))


def test_the_sample_of_version_3_is_taken_up(lab):
    node = from_sample(lab, "state-dir-3")
    assert once(node, "report", "day", "UTC", "2027-10-31 12:00:00") is None
    assert once(node, "poll", "minute", "UTC", "2027-10-31 00:10:30") is None
    assert once(node, "poll", "minute", BERLIN, "2027-10-31 01:10:00") == "2027-10-31 02:10"
    assert node.client("eventcount", "read", "jobs").out == "2\n"
