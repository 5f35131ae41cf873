"""A group whose members are known by name, and come back at another address, as pods do."""
import itertools
import re
import signal

from .keys import Keys, Remote
from .mounts import Mounts
from .process import wait_until


class Pods:
    """Three members, and `client`, a host with no node. They share an /etc/hosts.

    The name `all` has the address of every member, as a headless service does.
    """

    def __init__(self, lab, lease):
        self._lab, self._hosts_file = lab, lab.dir / "hosts"
        self._free_ips = (f"10.77.0.{number}" for number in itertools.count(100))
        self._hosts_file.touch()
        *hosts, self.client = [Mounts(lab, f"mount --bind {self._hosts_file} /etc/hosts", host)
                               for host in lab.network(4)]
        self._nft("table ip old { chain output { type filter hook output priority 0; }; }")
        keys = Keys(lab)
        self._key = keys.make("web")
        self.group = lab.group(3, *keys.options, lease=lease, state=True, hosts=hosts, start=False)
        self.port = self.group[0].port
        for number, node in enumerate(self.group):
            node.address, node.listen = f"pod{number}:{self.port}", f"0.0.0.0:{self.port}"
            node.options += ["--advertise", node.address]
        for node in self.group:
            node.peers = self.group.addresses
        self._publish(self.group)
        self.group.start().wait_ready()

    def remote(self, *names):
        return Remote(self._lab, {"RAA_NODE": ",".join(f"{name}:{self.port}" for name in names),
                                  "RAA_KEY_FILE": self._key.path}, self.client)

    def _nft(self, line):
        return self._lab.run("nft", line, host=self.client, check=True).out

    def dials_to_old_addresses(self):
        """By the client's host, since each replacement was complete."""
        return sum(map(int, re.findall(r"packets (\d+)", self._nft("list table ip old"))))

    def _publish(self, nodes):
        """In place, and never empty, since it is mounted and may be read at any time."""
        text = "".join(f"{node.host.ip} {node.address.split(':')[0]} all\n" for node in nodes)
        with open(self._hosts_file, "r+") as file:
            file.write(text.ljust(200))

    def replace(self, node, number=signal.SIGTERM):
        """Returns once the next member may be replaced."""
        node.process.stop(number)
        self._publish([other for other in self.group if other is not node])
        old, node.host.ip = node.host.ip, next(self._free_ips)
        self._lab.run("ip", "-batch", "-", host=node.host, check=True,
                      input=f"address del {old}/24 dev eth0\naddress add {node.host.ip}/24 dev eth0\n")
        self._publish(self.group)
        node.start()
        for member in self.group:
            wait_until(lambda: member.client("status", "--wait", "1s", "--safe-to-restart").code == 0,
                       f"a restart of {member.address} to be safe")
        self._nft(f"add rule ip old output ip daddr {old} tcp flags syn counter")
