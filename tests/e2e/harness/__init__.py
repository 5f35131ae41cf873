"""Real processes for tests.

    def test_the_lock_outlives_a_node(lab):
        group = lab.group(3)                   # three `raa serve`, ready, with a lease of 1 s
        monitor = lab.monitor("--json", group[0].address)
        job = group[0].start_client("lock", "x", "-c", "echo inside; sleep 60")
        job.wait_for("inside")
        group[0].kill()
        assert job.wait() == 75
        assert group[1].client("lock", "x", "true").code == 0
        assert monitor.stop() == 0

The programs come from the directory that RAA_BUILD names, by default build/. The `lab` fixture owns what a
test starts, and kills it afterwards. It also gives terminals (`pane`), hosts in network namespaces
(`network`), and ports that no other test uses (`port`). A test that speaks to a node's ports by hand gives
that node `--insecure`.

Wait with `wait_until`, never for a fixed time. Ask a node only once, since asking again would hide a node
that sometimes fails to answer. A loaded machine may stall a live member for longer than the default
patience, and a try then takes it for silent. So a group that must answer tries with "busy" needs `*PATIENT`
and a lease of 2 s or more. A wait that is meant to run out should last `BRIEF_WAIT`.
"""
from .group import BRIEF_WAIT, PATIENT, Group, Node
from .keys import Conversation, Keys
from .lab import Lab
from .network import Host, Network
from .pane import Pane
from .pods import Pods
from .process import BUILD, MONITOR, PATIENCE, RAA, ROOT, Process, alive, wait_until

__all__ = ["BRIEF_WAIT", "BUILD", "MONITOR", "PATIENCE", "PATIENT", "RAA", "ROOT", "Conversation", "Group",
           "Host", "Keys", "Lab", "Network", "Node", "Pane", "Pods", "Process", "alive", "wait_until"]
