"""Hosts in network namespaces, on a bridge in a namespace of its own. The machine's network is untouched."""
import os
import shutil

import pytest

from .process import wait_until


class Host:
    """Pass it as `host=` to run something there. The namespace lasts as long as its processes."""

    def __init__(self, lab, ip=None):
        self._lab, self.ip = lab, ip
        keeper = lab.start("unshare", "--net", "sh", "-c", "echo made; exec sleep infinity")
        wait_until(lambda: keeper.out or not keeper.running, "a namespace")
        if not keeper.out:
            pytest.skip(f"cannot make a network namespace: {keeper.err.strip()}")
        self.pid = keeper.pid
        self.prefix = ["nsenter", "--target", self.pid, "--net"]

    def configure(self, program, script):
        return self._lab.run(*program.split(), input=script, host=self)


class Network(list):
    """Its hosts. Each has the interface eth0; `switch` has the bridge, br0, to capture on."""

    def __init__(self, lab, size):
        if os.geteuid() != 0:
            pytest.skip("network namespaces need root")
        if not (shutil.which("ip") and shutil.which("nft")):
            pytest.skip("network namespaces need the packages iproute2 and nftables")
        self.switch = Host(lab)
        super().__init__(Host(lab, f"10.77.0.{11 + index}") for index in range(size))
        self._set_up(self.switch, "ip -batch -", "link add br0 up type bridge\n")
        for index, host in enumerate(self):
            self._set_up(self.switch, "ip -batch -",
                         f"link add port{index} up master br0 type veth peer name eth0 netns {host.pid}\n")
            self._set_up(host, "ip -batch -",
                         f"address add {host.ip}/24 dev eth0\nlink set eth0 up\nlink set lo up\n")
            self._set_up(host, "nft -f -",
                         "table ip cuts { chain input { type filter hook input priority 0; }; }\n")

    @staticmethod
    def _set_up(host, program, script):
        done = host.configure(program, script)
        if done.code != 0:
            pytest.skip(f"this machine cannot build a test network: {done.err.strip()}")

    @staticmethod
    def _filter(host, rules):
        assert host.configure("nft -f -", rules).code == 0

    def cut(self, one, other, one_way=False):
        """Silently drops what `one` sends to `other`, and unless `one_way` the reverse."""
        self._filter(other, f"add rule ip cuts input ip saddr {one.ip} drop\n")
        if not one_way:
            self.cut(other, one, one_way=True)

    def isolate(self, host):
        for other in self:
            if other is not host:
                self.cut(host, other)

    def heal(self):
        for host in self:
            self._filter(host, "flush chain ip cuts input\n")
