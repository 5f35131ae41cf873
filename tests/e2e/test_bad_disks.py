"""A member that cannot write its state directory is still a witness, for the tokens that it has stored."""
import pytest

from harness import BUILD, wait_until
from harness.database import rewrite
from harness.mounts import Mounts
from test_state_directory import FAR_FUTURE, token


class Disk:
    """A small file system as the state directory of one node."""

    FAULTS = {"full": ("cat /dev/zero >filler || true", "rm filler", "No space left on device"),
              "failing": ("touch fault", "rm fault", "Input/output error")}

    def __init__(self, node, fault):
        self.node = node
        self._spoil, self._mend, self.cause = self.FAULTS[fault]
        node.state_dir.mkdir()
        node.host = Mounts(node.lab, f"mount -t tmpfs -o size=4m,mode=700 disk {node.state_dir}")
        node.start(env={"LD_PRELOAD": BUILD / "raa_test_faults.so",
                        "RAA_TEST_DISK_FAULT": node.state_dir / "fault"})

    def _run(self, script):
        self.node.lab.run("sh", "-ec", f"cd {self.node.state_dir}; {script}", host=self.node.host, check=True)

    def spoil(self):
        self._run(self._spoil)

    def mend(self):
        self._run(self._mend)

    def assert_up_and_named_by(self, other):
        wait_until(lambda: self.cause in other.status()["summary"], "status to give the cause")
        status = other.status()
        member, = (member for member in status["members"] if member["address"] == self.node.address)
        assert member["up"]
        assert f"{member['name']} cannot write its state directory" in status["summary"]


@pytest.fixture(params=Disk.FAULTS)
def trio(lab, request):
    """Two sound nodes, and the spoilt disk of the third."""
    a, b, c = group = lab.group(3, lease="2s", state=True, start=False)
    disk = Disk(c, request.param)
    a.start()
    b.start()
    group.wait_ready()
    for node in group:
        token(node)  # so that every first ceiling is stored
    disk.spoil()
    return a, b, disk


def kill_and_wait_for_the_drop(victim, other):
    drops = other.drops()
    victim.kill()
    wait_until(lambda: other.drops() > drops, "the dead member to be dropped")


def test_the_group_outlives_one_more_failure(trio):
    a, b, disk = trio
    for name in "abcdefgh":  # gives it something to write
        a.start_client("eventcount", "advance", name)
    disk.assert_up_and_named_by(a)
    before = token(a)
    kill_and_wait_for_the_drop(b, a)
    assert before < token(a) < token(disk.node)


def test_it_answers_but_vouches_for_no_ceiling_that_it_could_not_store(trio):
    a, b, disk = trio
    for node in (a, b):
        node.stop()
        rewrite(node.state_dir / "state", ceiling=FAR_FUTURE)
    b.start()
    before = token(a.start().wait_ready())
    disk.assert_up_and_named_by(a)

    # The dead member's successor must start above its ceiling, and that takes a majority of sound disks.
    kill_and_wait_for_the_drop(b, a)
    done = a.client("lock", "-w", "500ms", "x", "true")
    assert done.code == 69 and disk.cause in done.err
    disk.assert_up_and_named_by(a)
    disk.mend()
    assert token(a) > before > FAR_FUTURE
