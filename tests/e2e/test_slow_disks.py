"""A slow disk may slow a change down, but costs no job its lock. These disks hang until the test lets go."""
from signal import SIGUSR2

import pytest

from harness import BUILD, Group, wait_until
from jobs import hold


class SlowDisk:
    def __init__(self, node):
        self.node, self._gate = node, node.lab.dir / f"{node.port}.gate"
        self._voted = False

    def start_node(self):
        self.node.start(env={"LD_PRELOAD": BUILD / "raa_test_faults.so", "RAA_TEST_DISK_GATE": self._gate})

    def hang(self):
        self._gate.touch()

    def wait_for_a_sync(self):
        wait_until(self._gate.read_text, "the node to sync")

    def finish_one_sync(self):
        self._gate.write_text("")

    def has_let_a_vote_through(self):
        """Call it until it is true. The disk then hangs on what follows the vote, which is the new list."""
        if not self._voted and self._gate.read_text():
            self._voted = b"vote" in (self.node.state_dir / "state-wal").read_bytes()  # before its sync
            self.finish_one_sync()
        return self._voted

    def recover(self):
        self._gate.unlink()


def slow_group(lab):
    group = lab.group(3, lease="2s", state=True, start=False)
    disks = [SlowDisk(node) for node in group]
    for disk in disks:
        disk.start_node()
    group.wait_ready()
    group[0].client("status", "--wait", "30s", "--safe-to-restart", check=True)
    return group, disks


@pytest.mark.parametrize("slow", [1, 2])
def test_adding_a_member_ends_no_job(lab, slow):
    group, disks = slow_group(lab)
    jobs = [hold(node, f"job-{node.port}") for node in group]
    newcomer = lab.applicant(*group).start()
    for disk in disks[-slow:]:
        disk.hang()
    # Longer than a lease, by which a job whose node was left behind would have ended.
    change = group[0].start_client("member", "add", "--wait", "5s", newcomer.address)
    if slow == 2:  # no list is chosen without one of them
        wait_until(lambda: all([disk.has_let_a_vote_through() for disk in disks[1:]]), "their votes")
    change.wait()
    assert all(job.running for job in jobs)
    assert change.code == 1 and "to store the new list" in change.err
    for disk in disks[-slow:]:
        disk.recover()
    group[0].client("member", "add", newcomer.address, check=True)
    Group([*group, newcomer]).wait_ready()
    assert all(job.running for job in jobs)


def test_a_restart_holds_up_no_lock_of_the_others(lab):
    (a, b, c), disks = slow_group(lab)
    job = hold(c, "job")
    for disk in disks:
        disk.hang()
    assert c.hand_over() == 0
    disks[2].start_node()
    # It gives up well after the old lease has run out, as no disk finishes a write.
    check = a.start_client("status", "--wait", "5s", "--safe-to-restart")
    while check.running:
        assert a.client("lock", "-w", "10s", "free", "true").code == 0
    assert check.code == 69 and job.running
    for disk in disks:
        disk.recover()
    a.client("status", "--wait", "30s", "--safe-to-restart", check=True)


def test_a_node_that_leaves_its_holds_to_a_successor_begins_no_further_sync(lab):
    (a, b, c), disks = slow_group(lab)
    job = hold(c, "job")
    disks[2].hang()
    a.client("once", "--key", "k", "other", "true", check=True)
    disks[2].wait_for_a_sync()
    c.process.signal(SIGUSR2)
    c.process.wait_for("leaves its clients' holds")
    disks[2].finish_one_sync()
    assert c.process.wait() == 0
    disks[2].start_node()
    c.wait_ready()
    assert job.running
