#!/usr/bin/python3
"""Checks the models with Spin: each configuration must be clean, and must fail without a safeguard."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SPEC = Path(__file__).resolve().parent
# Each model, and the file that has its configurations.
MODELS = {"raa.pml": "configurations.pml", "epochs.pml": "lists.pml", "choosing.pml": "choosing.pml",
          "forming.pml": "forming.pml", "registers.pml": "rounds.pml", "marks.pml": "marks.pml",
          "expiry.pml": "expiry.pml"}
# Each configuration, and its model.
CONFIGURATIONS = {name: model for model, source in MODELS.items()
                  for name in re.findall(r"^#(?:el)?if defined (\w+)", (SPEC / source).read_text(), re.M)}
MAX_DEPTH = 100_000
MAX_MEGABYTES = 5000

# For each safeguard, a configuration that needs it, and the property that fails there without it.
SAFEGUARDS = {
    "lease-from-answer": ("leases", "dropped_is_over"),
    "deadline-from-answer": ("timed_reclaim", "no_overlap"),
    "hold-without-margin": ("timed_reclaim", "no_overlap"),
    "read-without-claim": ("leases_newcomers", "read_finds_all"),
    "read-without-horizon": ("leases_restart", "read_finds_all"),
    "read-less-than-majority": ("leases_restart", "read_finds_all"),
    "drop-less-than-majority": ("timed_passing_over", "no_overlap"),
    "drop-on-older-round": ("leases_newcomers", "dropped_is_over"),
    "restarted-witness-reports-silence": ("leases_restart", "dropped_is_over"),
    "threshold-without-round-trip": ("timed_passing_over", "no_overlap"),
    "threshold-without-margin": ("timed_passing_over", "no_overlap"),
    "hello-omits-waiting": ("restart", "no_overlap"),
    "hello-omits-retained": ("restart_retained", "no_overlap"),
    "retained-counts-as-finished": ("contention", "no_overlap"),
    "finished-without-counter": ("contention", "token_order"),
    "unjoined-vouches": ("restart", "no_overlap"),
    "no-vouch-on-joining": ("late_start", "no_deadlock"),
    "newcomer-not-asked": ("late_start", "no_overlap"),
    "listed-stranger-ignored": ("five_members", "no_overlap"),
    "less-than-majority": ("contention", "no_overlap"),
    "ignore-own-notes": ("contention", "no_overlap"),
    "ignore-lists": ("restart", "no_overlap"),
    "all-replies-suffice": ("five_members_crash", "no_overlap"),
    "reclaim-less-than-majority": ("reclaim", "no_overlap"),
    "reclaim-ignores-all-waiters": ("reclaim", "no_overlap"),
    "reclaim-leaves-replies": ("reclaim", "no_overlap"),
    "accept-after-deadline": ("reclaim", "token_order"),
    "expiry-keeps-replies": ("reclaim", "no_overlap"),
    "grant-used-after-withdrawal": ("withdraw_from_dead", "no_overlap"),
    "withdrawn-before-reclaim": ("withdraw_reclaimed", "no_overlap"),
    "withdrawal-without-token": ("withdraw_from_dead", "token_order"),
    "withdrawal-erases-note": ("withdraw_unheard", "no_deadlock"),
    "withdrawal-is-a-reply": ("withdraw_one_of_two", "no_overlap"),
    "no-answer-on-withdrawal": ("withdraw_from_dead", "no_deadlock"),
    "receiver-strikes-listed": ("withdraw_one_of_two", "no_overlap"),
    "another-client-reenters": ("withdraw_from_dead", "no_overlap"),
    "withdrawal-is-a-release": ("withdraw_reclaimed", "no_overlap"),
    "two-voters-at-once": ("grow", "no_overlap"),
    "adopt-before-store": ("shrink", "read_finds_all"),
    "ping-from-earlier": ("shrink", "read_finds_all"),
    "ping-from-later": ("shrink", "no_overlap"),
    "open-round-kept": ("grow_leases", "dropped_is_over"),
    "leap": ("move_newcomer", "no_overlap"),
    "settle-without-read": ("grow", "no_overlap"),
    "settle-without-jump": ("move_tokens", "token_order"),
    "settle-without-ceiling": ("move", "token_order"),
    "settle-without-adopted": ("grow", "no_overlap"),
    "propose-unsettled": ("grow", "no_overlap"),
    "propose-without-settled": ("grow", "no_overlap"),
    "promise-not-stored": ("choose_thrice", "one_list"),
    "vote-not-stored": ("choose_of_three", "one_list"),
    "equal-ballot-promised": ("choose_same_ballot", "one_list"),
    "found-vote-ignored": ("choose_of_three", "one_list"),
    "promises-asked-once": ("choose_thrice", "one_list"),
    "successor-votes": ("choose_of_three", "one_list"),
    "any-majority-votes": ("choose_of_three", "one_list"),
    "forgetful-promise-counts": ("choose_of_three", "one_list"),
    "forgetful-not-stored": ("choose_of_three", "one_list"),
    "recover-on-majority": ("choose_of_three", "one_list"),
    "recover-on-forgetful": ("choose_of_four", "one_list"),
    "commit-twice": ("found", "one_group"),
    "form-on-majority": ("re_form", "one_group"),
    "new-group-joins-any": ("re_form", "one_group"),
    "one-member-suffices": ("re_form", "one_group"),
    "old-lease-ignored": ("re_form", "one_group"),
    "old-lease-not-stored": ("re_form", "one_group"),
    "promise-before-store": ("register_restart", "atomic_register"),
    "accept-before-store": ("register_restart", "atomic_register"),
    "round-across-epochs": ("register_grow", "atomic_register"),
    "round-outlasts-lease": ("register_lost_disk", "atomic_register"),
    "read-before-store": ("register_restart", "atomic_register"),
    "read-ignores-ballots": ("register_copies", "atomic_register"),
    "read-ignores-promises": ("register_copies", "atomic_register"),
    "copy-without-promise": ("register_lost_disk", "atomic_register"),
    "sweep-across-epochs": ("register_grow", "atomic_register"),
    "sweep-outlasts-lease": ("register_lost_pages", "atomic_register"),
    "page-before-store": ("register_slow_disks", "atomic_register"),
    "page-omits-unstored": ("register_lost_release", "no_old_hold"),
    "late-page-merged": ("register_lost_pages", "atomic_register"),
    "empty-disk-answers": ("register_lost_disk", "atomic_register"),
    "empty-disk-counts": ("register_lost_disk", "mark_kept"),
    "copy-without-wait": ("register_lost_disk", "atomic_register"),
    "copy-from-majority": ("register_lost_disk", "atomic_register"),
    "copy-from-empty-disk": ("register_of_five", "mark_kept"),
    "copy-from-unsettled": ("register_grow_lost", "mark_kept"),
    "settle-without-copy": ("register_grow", "atomic_register"),
    "floor-ignored": ("register_delete", "atomic_register"),
    "floor-not-copied": ("register_delete_lost", "atomic_register"),
    "floor-before-store": ("register_slow_round", "atomic_register"),
    "complete-on-majority": ("register_slow_round", "atomic_register"),
    "complete-on-empty-disk": ("register_lost_release", "no_old_hold"),
    "complete-after-one-wait": ("register_of_four", "no_old_hold"),
    "complete-before-store": ("register_delete_lost", "atomic_register"),
    "collect-when-complete": ("register_delete_lost", "atomic_register"),
    "collect-without-joining": ("register_join", "atomic_register"),
    "erase-despite-promise": ("register_slow_round", "atomic_register"),
    "old-copy-taken": ("register_slow_sweep", "atomic_register"),
    "old-value-taken": ("register_slow_read", "atomic_register"),
    "request-leaves-no-mark": ("marks_of_two_nodes", "no_overlap"),
    "hello-leaves-no-mark": ("marks_of_two_nodes", "no_overlap"),
    "own-request-leaves-no-mark": ("marks_of_one_node", "no_overlap"),
    "finished-clears-mark": ("marks_of_two_nodes", "no_overlap"),
    "older-sweep-clears-mark": ("marks_of_two_nodes", "no_overlap"),
    "minority-clears-mark": ("marks_of_two_nodes", "no_overlap"),
    "promise-leaves-no-mark": ("marks_of_two_nodes", "no_overlap"),
    "starts-unmarked": ("marks_of_two_nodes", "no_overlap"),
    "sweep-before-joining": ("marks_of_two_nodes", "no_overlap"),
    "marked-reply-ignored": ("marks_of_two_nodes", "no_overlap"),
    "own-mark-ignored": ("marks_of_two_nodes", "no_overlap"),
    "unvouched-without-read": ("marks_of_two_nodes", "no_overlap"),
    "add-after-end": ("marks_of_two_nodes", "no_overlap"),
    "durable-uses-retained": ("marks_of_ordinary", "no_overlap"),
    "durable-retained": ("marks_of_two_nodes", "no_overlap"),
    "ungranted-retained": ("marks_of_two_nodes", "no_overlap"),
    "durable-withdrawn": ("marks_of_two_nodes", "no_overlap"),
    "expiry-without-margin": ("expiry_renewed", "never_early"),
    "rely-without-margin": ("expiry_two_ttls", "held_while_relied_on"),
    "rely-from-answer": ("expiry_renewed", "held_while_relied_on"),
    "named-by-counter": ("expiry_renewed", "never_early"),
    "age-kept-on-renewal": ("expiry_renewed", "never_early"),
    "expiry-ignores-name": ("expiry_renewed", "never_early"),
    "count-across-reboot": ("expiry_renewed", "never_early"),
    "renewal-shortens": ("expiry_two_ttls", "held_while_relied_on"),
    "renewal-ignores-token": ("expiry_late_renewal", "held_while_relied_on"),
    "release-ignores-token": ("expiry_late_release", "held_while_relied_on"),
    "token-repeated": ("expiry_late_release", "held_while_relied_on"),
    "clean-up-ignores-name": ("expiry_renewed", "held_while_relied_on"),
    "clean-up-after-renewal": ("expiry_two_ttls", "held_while_relied_on"),
    "retry-renames": ("expiry_two_ttls", "held_while_relied_on"),
}

QUICK_CONFIGURATIONS = ["contention", "restart", "reclaim", "timed_passing_over", "timed_reclaim",
                        "move", "choose_of_three", "re_form", "register_restart", "register_lost_release",
                        "marks_of_two_nodes", "expiry_two_ttls", "withdraw_from_dead"]
QUICK_SAFEGUARDS = ["threshold-without-round-trip", "hold-without-margin", "ignore-lists",
                    "expiry-keeps-replies", "settle-without-ceiling", "old-lease-ignored",
                    "complete-on-majority", "promise-leaves-no-mark", "retry-renames",
                    "no-answer-on-withdrawal", "receiver-strikes-listed"]


@dataclass(frozen=True)
class Search:
    output: str
    counterexample: str

    @property
    def states(self) -> int:
        stored = re.search(r"(\S+) states, stored", self.output)
        return int(float(stored[1])) if stored else 0

    @property
    def violated(self) -> str | None:
        violation = re.search(r"assertion violated (\w+)", self.output)
        return violation[1] if violation else None

    @property
    def clean(self) -> bool:
        # pan says "errors: 0", and exits with 0, even when it has run out of depth or memory.
        cut_short = re.search("Search not completed|max search depth too small|out of memory", self.output)
        return "errors: 0" in self.output and not cut_short


def run(directory: str, *command: str) -> str:
    done = subprocess.run(command, cwd=directory, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def search(configuration: str, *settings: str) -> Search:
    # A short search takes less time than optimising its verifier would.
    optimisation = "-O0" if configuration in QUICK_CONFIGURATIONS or settings else "-O1"
    model = SPEC / CONFIGURATIONS[configuration]
    spin = ["spin", f"-D{configuration}", *settings]
    with tempfile.TemporaryDirectory(prefix="raa-spec-") as directory:
        run(directory, *spin, "-a", str(model))
        run(directory, "gcc", optimisation, "-w", "-DSAFETY", "-DNOREDUCE", "-DNOCOMP", "-DVECTORSZ=2048",
            f"-DMEMLIM={MAX_MEGABYTES}", "-o", "pan", "pan.c")
        # -E: processes never end here, and Progress looks for deadlock.
        output = run(directory, "./pan", "-E", "-n", f"-m{MAX_DEPTH}", "-w22")
        if "assertion violated" not in output:
            return Search(output, "")
        replay = run(directory, *spin, "-B", "-T", "-k", f"{model.name}.trail", str(model))
        return Search(output, replay.partition("spin: ")[0])


def report(name: str, passed: bool, expected: str, result: Search) -> bool:
    if passed:
        print(f"{name:34} {result.states:>9,} states  {expected}", flush=True)
    else:
        print(f"{name:34} FAILED; expected: {expected}\n{result.output}{result.counterexample}", flush=True)
    return passed


def check_configuration(name: str) -> bool:
    result = search(name)
    return report(name, result.clean, "clean, and the search is complete", result)


def check_safeguard(name: str, trace: bool) -> bool:
    configuration, broken = SAFEGUARDS[name]
    result = search(configuration, f"-DREMOVED={name.replace('-', '_')}",
                    f"-DOVERLAP_ONLY={int(broken == 'no_overlap')}")
    if trace:
        print(result.counterexample, end="")
    return report(name, result.violated == broken, f"breaks {broken} in {configuration}", result)


def main() -> int:
    everything = [*CONFIGURATIONS, *SAFEGUARDS]
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="every configuration and safeguard; takes minutes")
    which.add_argument("names", nargs="*", default=[], metavar="NAME",
                       help="a configuration, or a safeguard to take out; by default, a few quick ones")
    parser.add_argument("--trace", action="store_true", help="print each safeguard's counterexample")
    options = parser.parse_args()
    for name in options.names:
        if name not in everything:
            parser.error(f"'{name}' is no configuration or safeguard; choose from: {' '.join(everything)}")
    for program in ("spin", "gcc"):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed; install the package of that name")

    names = everything if options.all else options.names or QUICK_CONFIGURATIONS + QUICK_SAFEGUARDS
    passed = [check_safeguard(name, options.trace) if name in SAFEGUARDS else check_configuration(name)
              for name in names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
