"""A private view of the file system, for tests that need their own /etc/hosts, /run or a small disk."""
import os

import pytest

from .process import wait_until

# Hides both default places of a node's socket, so that a client with no --node finds only the test's own.
OWN_SOCKETS = ("mkdir -p /tmp/raa-0; mount -t tmpfs -o mode=711 sockets /tmp/raa-0; "
               "mount -t tmpfs run /run; mkdir /run/raa")


class Mounts:
    """Pass it as `host=`. `script` runs first, in a new mount namespace, on `host` if there is one."""

    def __init__(self, lab, script, host=None):
        if os.geteuid() != 0:
            pytest.skip("mount namespaces need root")
        keeper = lab.start("unshare", "--mount", "--uts", "sh", "-ec",
                           f"{script}\necho made; exec sleep infinity", host=host)
        wait_until(lambda: keeper.out or not keeper.running, "a mount namespace")
        if not keeper.out:
            pytest.skip(f"cannot make a mount namespace: {keeper.err.strip()}")
        self.ip = host and host.ip
        self.root = f"/proc/{keeper.pid}/root"
        self.prefix = ["nsenter", "--target", keeper.pid, "--net", "--mount", "--uts", f"--wdns={lab.dir}"]
