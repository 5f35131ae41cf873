"""/livez and /readyz."""
import contextlib
import ctypes
import os

from harness import wait_until
from harness.prometheus import get

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207


@contextlib.contextmanager
def event_loop_stuck(node):
    """Stops the main thread alone. A signal would stop the thread that serves the probes too."""
    def ptrace(request):
        assert ctypes.CDLL(None).ptrace(request, node.process.pid, None, None) == 0

    ptrace(PTRACE_SEIZE)
    ptrace(PTRACE_INTERRUPT)
    os.waitpid(node.process.pid, 0)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH)


def with_probes(lab, size, lease):
    group = lab.group(size, state=True, lease=lease, start=False)
    for node in group:
        node.metrics = lab.port()
        node.options += ["--metrics", node.metrics]
    return group


def start(node):
    node.start().process.wait_for("serves /metrics")


def await_page(node, path, status, words=""):
    wait_until(lambda: (got := get(node.metrics, path))[0] == status and words in got[1],
               f"{path} to say {status} {words}")


def test_livez_fails_only_while_the_event_loop_is_stuck(lab):
    node, other = with_probes(lab, 2, "1s")
    start(node)
    await_page(node, "/readyz", 503, "until every member has started")
    await_page(node, "/livez", 200)
    start(other)
    await_page(node, "/readyz", 200)  # although a restart is never safe in a group of two
    other.kill()
    await_page(node, "/readyz", 503, "no majority")
    await_page(node, "/livez", 200)
    with event_loop_stuck(node):
        assert get(node.metrics, "/livez")[0] == 503
    await_page(node, "/livez", 200)


def test_a_node_turns_ready_only_when_a_restart_is_safe_and_stays_ready_without_a_member(lab):
    a, _, c = group = with_probes(lab, 3, "4s")
    for node in group:
        start(node)
    for node in group:
        await_page(node, "/readyz", 200)

    c.stop()
    wait_until(lambda: a.client("status", "--safe-to-restart").code == 69, "a restart to be unsafe")
    assert get(a.metrics, "/readyz")[0] == 200

    # A node that was not ready for a while must earn it again.
    a.client("drain", check=True)
    await_page(a, "/readyz", 503, "drained")
    a.client("drain", "--undo", check=True)
    await_page(a, "/healthz", 200)
    await_page(a, "/readyz", 503, f"{c.address} does not answer")

    # It waits for what another member lacks, too.
    start(c)
    await_page(a, "/readyz", 503, f"{c.address} has yet to be up for")
    for node in group:
        await_page(node, "/readyz", 200)
