"""Many clients, and many names."""
import os

import pytest

from harness import wait_until
from jobs import CHECKED, SANITIZED, claims, hold, nothing_remains
from python_client import Client

pytestmark = pytest.mark.xdist_group("floods")

WAITERS = int(os.environ.get("RAA_WAITERS", 100 if SANITIZED else 1000))


def test_a_thousand_waiters_are_served_once_each(lab):
    group = lab.group(3, lease="4s")
    holder = hold(group[0], "x")

    def start(node, numbers, options=""):
        words = " ".join(map(str, numbers))
        line = f"for i in {words}; do raa lock {options} x sh -c \"$JOB\" $i & done; wait"
        job = CHECKED + "echo $0 $RAA_TOKEN >>served"
        return lab.start("sh", "-c", line, env={"RAA_NODE": node.socket, "JOB": job})

    shells = [start(node, range(index, WAITERS, 3)) for index, node in enumerate(group)]
    wait_until(lambda: len(claims(group[1], "x", "waiters")) == WAITERS, "all to wait", 120, interval=0.5)

    # Some more time out, and some more die.
    assert start(group[1], [-1] * 20, "-w 200ms").wait() == 0
    doomed = [group[2].start_client("lock", "x", "false") for _ in range(20)]
    wait_until(lambda: len(claims(group[1], "x", "waiters")) == WAITERS + 20, "those too", interval=0.2)
    for waiter in doomed:
        waiter.kill()

    assert holder.stop() == 143
    assert [(shell.wait(180), shell.err) for shell in shells] == [(0, "")] * 3
    served = [tuple(map(int, line.split())) for line in (lab.dir / "served").read_text().splitlines()]
    assert sorted(number for number, _ in served) == list(range(WAITERS))
    tokens = [token for _, token in served]
    assert tokens == sorted(set(tokens))
    nothing_remains(group)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer holds freed memory back")
def test_memory_levels_off_over_a_hundred_thousand_names(lab):
    group = lab.group(3, lease="4s")
    client = Client(group[0].socket)
    batch = 500
    names = int(os.environ.get("RAA_NAMES", 100_000))

    def use(count):
        for _ in range(count // batch):
            calls = [next(client.ids) for _ in range(batch)]
            for call in calls:
                client.send("acquire", id=call, lock=f"{call:0100}", mode="exclusive")
            assert {client.receive()["type"] for _ in calls} == {"granted"}
            for call in calls:
                client.release(call)
        return [node.process.resident_bytes() for node in group]

    # A leak grows in every round. The bounded queue of unwritten history grows only in one that is the
    # busiest so far.
    sizes = [use(names // 2)]
    for _ in range(5):
        sizes.append(use(names // 2))
        # Less than the names themselves would take.
        if all(after - before < 100 * names // 4 for before, after in zip(*sizes[-2:])):
            break
    else:
        pytest.fail(f"the nodes grow and grow: {sizes}")
    nothing_remains(group)
