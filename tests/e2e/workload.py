"""Jobs that take one lock again and again. The kernel checks them: one that finds the file locked has met
another."""
from harness import RAA, wait_until

# One in ten stays long enough for a fault to find it inside.
JOB = r"""exec 9>overlap; flock -n 9 || { echo $RAA_TOKEN >>overlaps; exit; }
echo $RAA_TOKEN $RAA_NODE >>started
case $$ in *0) sleep 1.5 ;; *) sleep 0.05 ;; esac"""

AGAIN_AND_AGAIN = 'until [ -e enough ]; do "$0" lock -w 5 "$1" -c "$2" || sleep 0.2; done'


class Workload:
    def __init__(self, lab):
        self._lab = lab
        for name in ("started", "overlaps"):
            (lab.dir / name).touch()

    def add(self, node, lock="x"):
        self._lab.start("sh", "-c", AGAIN_AND_AGAIN, RAA, lock, JOB, env={"RAA_NODE": node.socket})

    def add_remote(self, remote):
        return self._lab.start("sh", "-c", AGAIN_AND_AGAIN, RAA, "x", JOB, env=remote.env,
                               host=remote.host)

    def _lines(self, name):
        return [line.split() for line in (self._lab.dir / name).read_text().splitlines()]

    def overlaps(self):
        return self._lines("overlaps")

    def tokens(self, node=None):
        """Of the jobs that have started, in that order."""
        return [int(token) for token, socket in self._lines("started")
                if not node or socket == str(node.socket)]

    def wait_for_a_job_on(self, node):
        before = len(self.tokens(node))
        wait_until(lambda: len(self.tokens(node)) > before, f"a job on {node.address}")

    def finish(self, group):
        """Runs a last job on every node, and checks all that ran."""
        (self._lab.dir / "enough").touch()
        for node in group.wait_ready():
            # On a loaded machine the job may outlive a short lease, which is exit 75.
            before = len(self.tokens(node))
            assert node.client("lock", "x", "-c", JOB).code in (0, 75) and len(self.tokens(node)) > before
        assert self.overlaps() == []
        tokens = self.tokens()
        assert tokens == sorted(set(tokens))
