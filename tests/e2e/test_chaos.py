"""Random faults on five nodes, under jobs that the kernel checks.

RAA_CHAOS_SECONDS lengthens the run, RAA_CHAOS_LEASE sets its lease, and RAA_SEED repeats its choices.
"""
import collections
import os
import random
import time

import pytest

from harness import PATIENCE, wait_until
from workload import Workload

FAULTS = ["kill", "freeze", "kill", "freeze", "stop", "restart", "hand_over"]

OPTIONS = {"patience-0": ["--patience", 0], "patience-100ms": ["--patience", "100ms"],
           "patience-never": ["--patience", "never"],
           **{name: ["-a", name] for name in ("lamport", "maekawa", "central")}}


def test_the_kernel_notices_jobs_that_do_not_exclude_each_other(lab):
    node, = lab.group(1)
    workload = Workload(lab)
    workload.add(node, "one")
    workload.add(node, "another")
    assert wait_until(workload.overlaps)


@pytest.mark.parametrize("variant", OPTIONS)
def test_random_faults_never_give_two_holders(lab, variant):
    seed = int(os.environ.get("RAA_SEED", random.randrange(10**9)))
    print(f"RAA_SEED={seed}")
    dice = random.Random(seed)
    group = lab.group(5, *OPTIONS[variant], state=True, lease=os.environ.get("RAA_CHAOS_LEASE", "1s"))
    workload = Workload(lab)
    for node in group:
        workload.add(node)
    wait_until(workload.tokens)
    down, faults = {}, collections.Counter()

    def strike(node, fault):
        assert node.process.running, f"{node.address} ended by itself"
        faults[fault] += 1
        code = getattr(node, fault)()
        assert fault not in ("stop", "hand_over") or code == 0
        if fault == "hand_over":
            faults["hand_over with a holder"] += "successor" in node.process.output
            node.start()
        if fault in ("restart", "hand_over"):
            # Until then a signal would find no handler.
            wait_until(lambda: node.process.output, "it to start")
        else:
            down[node] = fault

    def mend(node):
        node.thaw() if down.pop(node) == "freeze" else node.start()
        wait_until(lambda: node.process.output, "it to start")

    strikes, jobs_among_faults = 0, 0
    end = time.monotonic() + float(os.environ.get("RAA_CHAOS_SECONDS", 6))
    while time.monotonic() < end or strikes < 3 or jobs_among_faults < 5:
        assert time.monotonic() < end + 3 * PATIENCE, f"only {jobs_among_faults} jobs ran among the faults"
        # Mostly a majority stays up, so that jobs run while the faults strike.
        if len(down) >= dice.choice([1, 2, 2, 3]):
            mend(dice.choice(list(down)))
        else:
            strike(dice.choice([node for node in group if node not in down]), dice.choice(FAULTS))
            strikes += 1
        before = len(workload.tokens())
        time.sleep(dice.uniform(0.05, 1.5))
        jobs_among_faults += len(workload.tokens()) - before
    for node in list(down):
        mend(node)

    workload.finish(group)
    jobs = len(workload.tokens())
    print(f"{variant}: {jobs} jobs, {jobs_among_faults} of them among {strikes} faults: {dict(faults)}")
    assert jobs >= jobs_among_faults + len(group)
