"""raa lock --limit, --also and --reentrant, and the bounds on a job."""
import pytest

from harness import PATIENT, wait_until
from jobs import CHECKED, OVERLAP, claims, hold

# The kernel checks that no two jobs have one slot, so that there are never three.
IN_A_SLOT = f"""case $RAA_SLOT in 1 | 2) ;; *) exit {OVERLAP} ;; esac
exec 9>>slot-$RAA_SLOT; flock -n 9 || exit {OVERLAP}
touch inside-$RAA_SLOT; until [ -e inside-1 ] && [ -e inside-2 ]; do sleep 0.02; done; sleep 0.1"""


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, *PATIENT, lease="3s")


def test_nine_jobs_go_two_at_a_time_while_a_node_is_killed(lab):
    group = lab.group(3, lease="2s")
    again = f'until raa lock --limit 2 x -c "$0"; do [ $? = {OVERLAP} ] && exit {OVERLAP}; sleep 0.1; done'
    gate = hold(group[0], "x")
    jobs = [lab.start("sh", "-c", again, IN_A_SLOT, env={"RAA_NODE": node.socket}) for node in [*group] * 3]
    wait_until(lambda: len(claims(group[0], "x", "waiters")) == 9, "nine waiters")
    assert not list(lab.dir.glob("inside-*"))
    gate.stop()
    wait_until(lambda: (lab.dir / "inside-2").exists(), "two at once")
    group[1].restart()
    assert [job.wait() for job in jobs] == [0] * 9


def test_status_shows_slots_and_labels_and_limits_that_differ(group):
    holders = [hold(group[0], "pool", "--limit", "1", "--label", "a\x1b[2J", line="echo inside; sleep 600"),
               hold(group[1], "pool", "--limit", "2", line="echo inside; sleep 600")]
    pool, = (lock for lock in group[2].status()["locks"] if lock["name"].startswith("pool"))
    assert (pool["limit"], pool["limits_differ"]) == (2, True)
    assert {(it["slot"], it.get("label")) for it in pool["holders"]} == {(1, "a\x1b[2J"), (2, None)}
    text = group[2].client("status").out
    assert "disagree on the limit (1, 2)" in text and "slot 2 of 2" in text and "\x1b" not in text
    for holder in holders:
        holder.stop()


def test_also_takes_every_lock_and_gives_the_highest_token(group):
    holder = hold(group[0], "b", "--also", "c", "--also", "a", line="echo inside $RAA_TOKEN; sleep 600")
    tokens = [claims(group[1], lock, "holders")[0]["token"] for lock in "abc"]
    assert tokens == sorted(tokens) and holder.out == f"inside {tokens[-1]}\n"
    assert group[1].client("break", "a").code == 0
    assert holder.wait() == 75
    assert group[1].client("lock", "--also", "b", "c", "true").code == 0


def test_reentrant_passes_only_inside_a_hold_that_still_lasts(group):
    node = group[0]
    inner = "raa lock --reentrant {} nest printenv RAA_TOKEN"
    line = "echo $RAA_TOKEN; raa lock other " + inner.format("")
    tokens = node.client("lock", "--also", "zoo", "nest", "-c", line).out.split()
    assert len(tokens) == 2 and tokens[0] == tokens[1]
    assert node.client("lock", "-s", "nest", "-c", inner.format("-s")).code == 0
    assert node.client("lock", "-s", "nest", "-c", inner.format("")).code == 64

    inherited = node.client("lock", "nest", "printenv", "RAA_HELD").out.strip()
    holder = hold(group[1], "nest")
    late = node.client("lock", "--reentrant", "-w", "1s", "nest", "echo", "ran", env={"RAA_HELD": inherited})
    assert late.code != 0 and late.out == ""
    holder.stop()


@pytest.mark.parametrize("outer, inner, slot", [
    ("--limit 2 slots", "--limit 2", "2"), ("--limit 2 slots", "-s", "2"),
    ("--limit 2 slots", "--limit 2 --also more", "2"), ("alone", "--limit 2", "1")])
@pytest.mark.parametrize("between", ["", "raa lock -n --limit 3 others"], ids=["directly", "through_another"])
def test_reentrant_gives_the_slot_of_its_own_semaphore(group, outer, inner, slot, between):
    taken = [hold(group[1], lock, "-n", "--limit", "3", line="echo inside; exec sleep 600")
             for lock in ("slots", "others", "others")]
    lock = outer.split()[-1]
    line = f"raa lock -n {outer} {between} raa lock --reentrant {inner} {lock} printenv RAA_LOCK RAA_SLOT"
    done = group[0].lab.run(*line.split(), env={"RAA_NODE": group[0].socket})
    for holder in taken:
        holder.stop()
    assert done.out.split() == [lock, slot]


def test_max_hold_ends_a_job_and_kill_after_gives_it_time(group):
    # The clean-up takes longer than the quarter of a lease that a job otherwise has.
    line = CHECKED + "trap 'sleep 1; echo clean; exit' TERM; sleep 600 & wait"
    patient = group[0].start_client("lock", "--max-hold", "1s", "--kill-after", "20s", "patient", "-c", line)
    hasty = group[0].start_client("lock", "--max-hold", "1s", "--kill-after", "0", "hasty", "-c", line)
    assert (patient.wait(), patient.out, hasty.wait(), hasty.out) == (124, "clean\n", 124, "")
    assert "--max-hold of 1s" in patient.err
    assert group[0].client("lock", "--max-hold", "1h", "hasty", "-c", "exit 3").code == 3


@pytest.mark.parametrize("words", [
    ["--limit", "0"], ["--limit", "129"], ["--limit", "2", "-s"], ["--also", ""], ["--label", "x" * 129],
    ["--max-hold", "soon"]], ids=lambda it: it[0])
def test_bad_options_are_refused(group, words):
    done = group[0].client("lock", *words, "x", "echo", "ran")
    assert (done.code, done.out, done.err.count("\n")) == (64, "", 1)
