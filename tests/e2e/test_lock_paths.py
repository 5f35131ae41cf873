"""Spellings of one path are one lock on a host, and the same text is one lock on all."""
import json
import os

import pytest

from harness import PATIENT, wait_until
from jobs import OVERLAP, claims, hold, queue

INSIDE = "echo inside $RAA_TOKEN $RAA_SLOT; exec sleep 600"


@pytest.fixture(scope="module")
def group(shared_lab):
    return shared_lab.group(3, *PATIENT, lease="4s", state=True)


@pytest.fixture
def here(lab):
    """A directory with a file, another directory, and links."""
    top = lab.dir.resolve()
    (top / "real" / "deep").mkdir(parents=True)
    (top / "existing").touch()
    (top / "link").symlink_to("real")
    (top / "shortcut").symlink_to(top / "real" / "deep")
    (top / "dangling").symlink_to("real/later")
    (top / "loop").symlink_to("loop")
    return top


@pytest.fixture
def holding(group, here):
    """Holds a lock on the first node until the test ends."""
    holders = []

    def start(lock, *options, cwd=here, line=INSIDE):
        holders.append(hold(group[0], lock, *options, line=line, cwd=cwd))
        return holders[-1]

    yield start
    for holder in holders:
        holder.stop()


def tried(node, lock, cwd, *options):
    done = node.client("lock", "-n", *options, lock, "true", cwd=cwd)
    assert done.err == ""
    return done.code


@pytest.mark.parametrize("one, other", [
    ("./g", "{}/g"), ("g.lock", "{}/g.lock"), ("{}/link/x", "{}/real/x"), ("existing", "./existing"),
    ("real/g.lock", "./link//g.lock"), ("./shortcut/../g", "./real/g"), ("./dangling", "./real/later"),
    ("./missing/directory/g", "{}/missing/directory/g"), ("./real/", "./link"), ("./loop", "{}/loop"),
    ("../{name}/g", "./g")])
def test_two_spellings_exclude_each_other(group, here, holding, one, other):
    one, other = (it.format(here, name=here.name) for it in (one, other))
    for first, second in (one, other), (other, one):
        holder = holding(first)
        assert tried(group[0], second, here) == 1
        assert tried(group[1], "unrelated", here, "--also", second) == 1
        assert holder.stop() == 143 and holder.err == ""


@pytest.mark.parametrize("name", ["./g", "g.lock", "existing"])
def test_the_same_text_excludes_wherever_it_leads(group, here, holding, name):
    holding(name)
    assert tried(group[1], name, here / "real") == 1


@pytest.mark.parametrize("name", ["real/backup", "real", "backup"])
def test_other_names_are_plain_text(group, here, holding, name):
    holding(name)
    assert [lock["name"] for lock in group[0].status()["locks"]] == [name]
    assert tried(group[0], "./" + name, here) == 0


@pytest.mark.parametrize("part", ["d" * 200, os.fsdecode(b"\xff")], ids=["long", "not_utf8"])
def test_a_path_that_is_no_valid_name_once_resolved_still_excludes(group, here, holding, part):
    deep = here / part / part
    deep.mkdir(parents=True)
    (here / "near").symlink_to(deep)
    holding("./g", cwd=deep)
    assert [tried(group[0], name, here) for name in ("./near/g", "./near/h")] == [1, 0]


def test_tokens_rise_under_any_spelling_and_opposite_orders_do_not_deadlock(group, here):
    line = f"exec 9>>overlap; flock -n 9 || exit {OVERLAP}; echo $RAA_TOKEN >>tokens; echo $RAA_LOCK"
    names = [["./a", "--also", f"{here}/z.lock"], ["z.lock", "--also", f"{here}/link/../a"], [f"{here}/a"]]
    jobs = [(words[0], node.start_client("lock", *words, "-c", line, cwd=here))
            for words in names * 2 for node in group]
    assert [(job.wait(), job.out) for _, job in jobs] == [(0, name + "\n") for name, _ in jobs]
    tokens = [int(token) for token in (here / "tokens").read_text().split()]
    assert tokens == sorted(set(tokens))


@pytest.mark.parametrize("wait", [[], ["-n"]], ids=["waiting", "trying"])
@pytest.mark.parametrize("elsewhere", [False, True], ids=["another_spelling", "the_same_text"])
def test_a_semaphore_counts_and_numbers_its_holders_under_every_spelling(group, here, holding, elsewhere,
                                                                         wait):
    other, cwd = ("./g", here / "real") if elsewhere else (f"{here}/g", here)
    holders = [holding(other, "--limit", "2", cwd=cwd), holding("./g", "--limit", "2", *wait)]
    assert sorted(holder.out.split()[2] for holder in holders) == ["1", "2"]
    assert tried(group[1], "./g", here, "--limit", "2") == 1
    third = group[1].start_client("lock", "--limit", "2", "./g", "printenv", "RAA_SLOT", cwd=here)
    holders[0].stop()
    assert (third.wait(), third.out.strip()) == (0, holders[0].out.split()[2])


@pytest.mark.parametrize("outer, inner", [("./g", "$PWD/g"), ("{}/g", "./g"), ("./g", "./g")])
def test_reentrant_passes_under_any_spelling_though_somebody_waits(group, here, holding, outer, inner):
    line = f"""echo inside; until [ -e go ]; do sleep 0.05; done
               raa lock --reentrant {inner} printenv RAA_LOCK"""
    holder = holding(outer.format(here), line=line)
    inner = inner.replace("$PWD", str(here))
    waiter = group[1].start_client("lock", inner, "true", cwd=here)
    wait_until(lambda: any(lock["waiters"] for lock in group[0].status()["locks"]), "it to wait", timeout=10)
    (here / "go").touch()
    assert (holder.wait(), holder.out, waiter.wait()) == (0, f"inside\n{inner}\n", 0)


@pytest.mark.parametrize("inner", ["g.lock", "other --also g.lock", "--limit 1 g.lock"])
def test_reentrant_in_another_directory_waits_for_the_path_there(group, here, holding, inner):
    there = holding(f"{here}/real/g.lock")
    nested = ["lock", "g.lock", "-c", f"cd real; raa lock --reentrant -n -E 9 {inner} true"]
    assert group[1].client(*nested, cwd=here).code == 9
    there.stop()
    assert group[1].client(*nested, cwd=here).code == 0


def test_a_break_ends_at_least_for_every_one_of_many_locks(group, here):
    also = [word for letter in "abcde" for word in ("--also", f"{letter}.lock")]
    group[0].client("lock", "--at-least", "1h", *also, "f.lock", "true", cwd=here, check=True)
    group[1].client("break", "f.lock", cwd=here, check=True)
    assert group[1].client("lock", "-w", "5s", *also, "f.lock", "true", cwd=here).code == 0


@pytest.mark.parametrize("options", [[], ["--at-most-once"]])
def test_once_runs_once_under_any_spelling(group, here, options):
    runs = [group[0].client("once", "--key", here.name, *options, name, "echo", "ran", cwd=cwd)
            for name, cwd in [("job.lock", here), (f"{here}/job.lock", here), ("job.lock", here / "real")]]
    assert [(run.code, run.output) for run in runs] == [(0, "ran\n"), (0, ""), (0, "")]


def test_plain_status_lists_holders_and_waiters_under_the_name_that_they_gave(group, holding):
    holder = holding("listed.lock", cwd=group[0].lab.dir)
    waiter = queue(group[1], "listed.lock")
    assert [(it["pid"], str(it["token"])) for it in claims(group[2], "listed.lock", "holders")] == [
        (holder.pid, holder.out.split()[1])]
    seen, = claims(group[2], "listed.lock", "waiters")
    holder.stop()
    assert waiter.wait() == 0
    assert group[2].client("history", "--json", "listed.lock").json_lines()[-1]["waited_us"] >= seen["age_us"]


@pytest.mark.parametrize("held, asked", [("./g", "./g"), ("./g", "{}/g"), ("{}/g", "./g")])
def test_status_break_and_history_find_the_hold_once(group, here, holding, held, asked):
    def raa(*words):
        return group[1].client(*words, cwd=here)

    held, asked = held.format(here), asked.format(here)
    holder = holding(held, "--at-least", "1h")
    lock, = json.loads(raa("status", "--json", asked).out)["locks"]
    assert (lock["name"], [it["pid"] for it in lock["holders"]]) == (asked, [holder.pid])
    assert raa("lock", "-n", "--verbose", asked, "true").err.count(f"pid {holder.pid} ") == 1

    assert raa("break", asked).out.count("broke ") == 1
    assert holder.wait() == 75 and claims(group[0], f"{here}/g", "holders") == []
    past = [it for it in raa("history", "--json", asked).json_lines() if it["pid"] == holder.pid]
    assert [it["reason"] for it in past] == ["broken"]
    assert raa("lock", "-w", "5s", held, "true").code == 0
