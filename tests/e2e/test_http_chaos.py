"""Every kind of caller contends for one lock while nodes are killed and cut off. The kernel checks them.

RAA_CHAOS_SECONDS lengthens the run, and RAA_SEED repeats its choices.
"""
import collections
import os
import random
import sys
import time
from types import SimpleNamespace

from harness import BUILD, PATIENCE, wait_until
from harness.api import Tokens, http_group
from harness.languages import LANGUAGES, Driver
from harness.pages import Page
from workload import JOB, Workload

AGAIN_AND_AGAIN = 'until [ -e enough ]; do "$@" || sleep 0.2; done'

PYTHON = """
import os, signal, subprocess, sys, time, raa
with raa.Client(sys.argv[1], key_file=sys.argv[2]).lock("x", timeout=5) as hold:
    job = subprocess.Popen(sys.argv[3], shell=True, env=os.environ | {"RAA_TOKEN": str(hold.token)},
                           start_new_session=True)
    while job.poll() is None:
        time.sleep(0.02) if hold.held else os.killpg(job.pid, signal.SIGKILL)
"""


def test_no_two_callers_are_ever_inside(lab):
    seed = int(os.environ.get("RAA_SEED", random.randrange(10**9)))
    print(f"RAA_SEED={seed}")
    dice = random.Random(seed)
    network, keys = lab.network(4), Tokens(lab)
    key = keys.make("python")
    group = http_group(lab, keys=keys, hosts=network[:3])
    (lab.dir / "token").write_text(group.token)
    [script] = Page("docs/manual/http.md").blocks("bash")
    callers = {language: Driver(lab, language, group).argv("x", ttl=4_000, wait=5_000, job=JOB)
               for language in LANGUAGES}
    callers["curl"] = ["bash", "-c", script.text, "with-lock", "x", 4, "sh", "-c", JOB]
    callers["python"] = [sys.executable, "-Bc", PYTHON, ",".join(group.addresses), key.path, JOB]
    workload = Workload(lab)
    for caller, argv in callers.items():
        lab.start("sh", "-c", AGAIN_AND_AGAIN, "sh", *argv, host=network[3],
                  env={"RAA_NODE": caller, "URLS": " ".join(group.urls), "TOKEN_FILE": "token",
                       "no_proxy": "*", "PYTHONPATH": BUILD / "python"})
    workload.add(group[0])
    names = [*callers, group[0].socket]

    def jobs():
        return {name: len(workload.tokens(SimpleNamespace(socket=name))) for name in names}

    wait_until(lambda: all(jobs().values()), "a job of each caller", 2 * PATIENCE)
    before, faults = jobs(), collections.Counter()
    end = time.monotonic() + float(os.environ.get("RAA_CHAOS_SECONDS", 15))
    while time.monotonic() < end or len(faults) < 3 or any(jobs()[name] == before[name] for name in names):
        assert time.monotonic() < end + 5 * PATIENCE, f"the jobs were {before}, and are {jobs()}"
        node, fault = dice.choice(group), dice.choice(["kill", "isolate", "cut from its peers", "cut"])
        faults[fault] += 1
        if fault == "kill":
            node.kill()
        elif fault == "isolate":
            network.isolate(node.host)
        else:
            for other in [network[3]] if fault == "cut" else set(network[:3]) - {node.host}:
                network.cut(node.host, other)
        time.sleep(dice.uniform(0.3, 4))
        network.heal()
        if fault == "kill":
            node.start()
        time.sleep(dice.uniform(0.3, 3))

    workload.finish(group)
    print(f"jobs {jobs()} among the faults {dict(faults)}")
