"""Finding the node of the user who ran sudo, which leaves that user's id in SUDO_UID."""
import pytest

from harness import BUILD, wait_until
from harness.mounts import OWN_SOCKETS, Mounts

ALICE, BOB = 61001, 61002


class Host:
    """Has a /tmp and a /run of its own, and raa installed so that every user may run it."""

    def __init__(self, lab):
        self.lab, self.port = lab, lab.port()
        lab.dir.chmod(0o755)
        lab.run("cmake", "--install", BUILD, "--prefix", lab.dir, check=True)
        self.mounts = Mounts(lab, f"mount -t tmpfs tmp /tmp; mkdir {lab.dir}; "
                                  f"mount --no-canonicalize --bind . {lab.dir}; {OWN_SOCKETS}")

    def sh(self, script):
        self.lab.run("sh", "-ec", script, host=self.mounts, check=True)

    def raa(self, user, *words, sudo_by=None):
        return self.lab.start("setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups",
                              self.lab.dir / "bin/raa", *words, host=self.mounts, env={"SUDO_UID": sudo_by})

    def serve(self, user):
        # These users have no home for a state directory or a secret.
        self.raa(user, "serve", "-l", self.port, "-n", 1, "--lease", "1s", "--ephemeral", "--insecure")
        wait_until(lambda: self.raa(user, "status", "--node", self.port, "--wait", "1s").wait() == 0)

    def lock(self, user=0, sudo_by=None):
        job = self.raa(user, "lock", "--node", self.port, "x", "id", "-u", sudo_by=sudo_by)
        job.wait()
        return job


@pytest.fixture
def host(lab):
    return Host(lab)


def test_sudo_finds_the_node_of_the_user_who_ran_it(host):
    missing = host.lock(sudo_by=ALICE)
    host.serve(ALICE)
    job = host.lock(sudo_by=ALICE)
    assert (job.code, job.out) == (0, "0\n")
    assert missing.code == 69 and f"/tmp/raa-{ALICE}/{host.port}.sock" in missing.err

    # As after `sudo -u bob`: the socket's mode still decides.
    assert host.lock(BOB, sudo_by=ALICE).code == 77
    for other in (None, BOB, "", "-1", f"{ALICE}x", ALICE + 2**32):
        assert host.lock(sudo_by=other).code == 69


def test_sudo_uses_only_a_node_that_its_user_runs(host):
    host.serve(BOB)
    directory = f"/tmp/raa-{ALICE}"
    host.sh(f"mkdir -m 711 {directory}; ln -s /tmp/raa-{BOB}/{host.port}.sock {directory}")
    for owner, mode, complaint in [(BOB, 711, f"owner {BOB}"), (ALICE, 777, "mode 0777"),
                                   (ALICE, 711, f"served by user {BOB}")]:
        host.sh(f"chown {owner} {directory}; chmod {mode} {directory}")
        job = host.lock(sudo_by=ALICE)
        assert (job.code, job.out) == (77, "") and complaint in job.err
