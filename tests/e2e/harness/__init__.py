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

The programs come from the directory that RAA_BUILD names, by default build/.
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
