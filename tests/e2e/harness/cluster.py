"""Runs the pods of node/packaging/kubernetes in namespaces, as a kubelet would.

Each is process 1 under a read-only root, with the manifest's command, variables, user, volumes and probes.
Files named /etc/hosts stand in for DNS.
"""
import itertools
import os
import re
import signal
from types import SimpleNamespace

import yaml

from .keys import Keys, Remote
from .mounts import Mounts
from .process import BUILD, ROOT, wait_until

MANIFESTS = ROOT / "node/packaging/kubernetes"
# A Service named raa that has an IP address puts these into every pod of its namespace.
SERVICE_LINKS = {"RAA_PORT": "tcp://10.77.0.2:1234", "RAA_SERVICE_HOST": "10.77.0.2",
                 "RAA_SERVICE_PORT": "1234", "RAA_PORT_1234_TCP": "tcp://10.77.0.2:1234"}


def manifest(name):
    return yaml.safe_load((MANIFESTS / f"{name}.yaml").read_text())


def rewrite(path, text):
    """In place, and never empty, since it is mounted and may be read at any time."""
    with open(path, "r+") as file:
        file.write(text.ljust(1000))


class Cluster(list):
    """Its pods, not yet started. `client` runs commands in another pod, with a key and the Service's name."""

    def __init__(self, lab, **more_variables):
        self.lab, self.more_variables = lab, more_variables
        self.namespace, self.service = manifest("kustomization")["namespace"], manifest("service")
        stateful_set = manifest("statefulset")
        self.spec = stateful_set["spec"]
        self.domain = f"{self.spec['serviceName']}.{self.namespace}.svc"
        self.free_ips = (f"10.77.0.{number}" for number in itertools.count(100))
        outside, *hosts = lab.network(1 + self.spec["replicas"])
        super().__init__(Pod(self, f"{stateful_set['metadata']['name']}-{number}", host)
                         for number, host in enumerate(hosts))
        self._hosts_file = lab.dir / "hosts"
        self._hosts_file.touch()
        self.outside = Mounts(lab, f"mount --bind {self._hosts_file} /etc/hosts", outside)
        self.keys = Keys(lab)
        self.keys.list.write_text((MANIFESTS / "clients").read_text())
        self.client = self.remote(self.keys.make("web"))

    def remote(self, key):
        name = f"{self.service['metadata']['name']}.{self.namespace}.svc"
        port = self.service["spec"]["ports"][0]["port"]
        return Remote(self.lab, {"RAA_NODE": f"{name}:{port}", "RAA_KEY_FILE": key.path}, self.outside)

    def publish(self, pods):
        """Makes DNS know these pods, at their present addresses."""
        listed = [pod for pod in pods
                  if self.service["spec"].get("publishNotReadyAddresses") or pod.probe("readiness")]
        records = "".join(f"{pod.host.ip} {pod.name}.{self.domain} {self.domain}\n" for pod in listed)
        rewrite(self._hosts_file, records)
        for pod in self:
            pod.records = records
            pod.write_hosts()


class Pod:
    """One name and one persistent volume, through all the pods that have them."""

    def __init__(self, cluster, name, host):
        self._cluster, self._lab, self.name, self.host = cluster, cluster.lab, name, host
        self._spec = cluster.spec["template"]["spec"]
        self._container, = self._spec["containers"]
        self._user = self._spec["securityContext"]
        self._dir = self._lab.dir / name
        (self._dir / "root").mkdir(parents=True)
        (self._dir / "hosts").touch()
        self._versions = itertools.count()
        self.records = ""
        self.process = self.pid = None

    def write_hosts(self):
        """The kubelet's own line has only the shortest name and the longest."""
        own = f"{self.host.ip} {self.name}.{self._cluster.domain}.cluster.local {self.name}\n"
        rewrite(self._dir / "hosts", own + self.records)

    def project_files(self):
        """As the kubelet does: in a new directory, to which one link is then turned."""
        volume, = (it for it in self._spec["volumes"] if "projected" in it)
        generated, = manifest("kustomization")["configMapGenerator"]
        objects = {"raa-secret": self._cluster.keys.secret, generated["name"]: self._cluster.keys.list}
        top = self._dir / volume["name"]
        version = top / f"..{next(self._versions)}"
        version.mkdir(parents=True)
        for source in volume["projected"]["sources"]:
            original = objects[(source.get("secret") or source["configMap"])["name"]]
            file = version / original.name
            file.write_bytes(original.read_bytes())
            file.chmod(volume["projected"].get("defaultMode", 0o644) | 0o440)
            os.chown(file, 0, self._user["fsGroup"])
            if not (top / file.name).is_symlink():
                (top / file.name).symlink_to(f"..data/{file.name}")
        (top / "..new").symlink_to(version.name)
        (top / "..new").replace(top / "..data")

    def _mount_volumes(self):
        """Lines of a script. A claim is as open as a host path, and is given to fsGroup at each start."""
        group = self._user["fsGroup"]
        claims = [claim["metadata"]["name"] for claim in self._cluster.spec["volumeClaimTemplates"]]
        empty = [volume["name"] for volume in self._spec["volumes"] if "emptyDir" in volume]
        for mount in self._container["volumeMounts"]:
            name, target = mount["name"], "root" + mount["mountPath"]
            yield f"mkdir -p {target}"
            if name in claims:
                yield f"mkdir -p {name}/lost+found; chgrp -R {group} {name}; chmod -R g+rwX {name}"
                yield f"chmod 2777 {name}"
            if name in empty:
                yield f"mount -t tmpfs -o mode=2777,gid={group} {name} {target}"
            else:
                yield f"mount --bind -o {'ro' if mount.get('readOnly') else 'rw'} {name} {target}"

    def _as_in_container(self, argv):
        variables = {"PATH": f"{BUILD}:/usr/bin", "HOSTNAME": self.name} | SERVICE_LINKS
        fields = {"metadata.namespace": self._cluster.namespace}
        for entry in self._container["env"]:
            value = entry.get("value") or fields[entry["valueFrom"]["fieldRef"]["fieldPath"]]
            variables[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda it: variables.get(it[1], it[0]), value)
        variables |= self._cluster.more_variables
        return ["setpriv", "--reuid", self._user["runAsUser"], "--regid", self._user["runAsGroup"],
                "--groups", self._user["fsGroup"], "--no-new-privs", "--bounding-set", "-all",
                "env", "-i", *(f"{name}={value}" for name, value in variables.items()), *argv]

    def start(self):
        """At a new address, which DNS does not know yet. Returns once the startup probe passes."""
        old, self.host.ip = self.host.ip, next(self._cluster.free_ips)
        self._lab.run("ip", "-batch", "-", host=self.host, check=True,
                      input=f"address flush to {old} dev eth0\naddress add {self.host.ip}/24 dev eth0\n")
        self.write_hosts()
        self.project_files()
        assert self._container["securityContext"]["readOnlyRootFilesystem"]
        script = "\n".join([
            f"umask 022; cd {self._dir}; echo {self.name} >/proc/sys/kernel/hostname",
            "mount -t tmpfs -o mode=755 root root; mkdir root/etc root/proc root/dev root/usr",
            "cp -d /bin /lib /lib64 root 2>/dev/null || true",
            "touch root/etc/hosts; mount --bind -o ro hosts root/etc/hosts",
            "echo 'hosts: files' >root/etc/nsswitch.conf",
            "mount -t proc proc root/proc; mount --rbind /dev root/dev; mount --bind -o ro /usr root/usr",
            *self._mount_volumes(),
            f"mkdir -p root{BUILD}; mount --bind -o ro {BUILD} root{BUILD}",
            'mount -o remount,bind,ro root; exec chroot root "$@"'])
        self.process = self._lab.start("unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child",
                                       "sh", "-ec", script, "sh",
                                       *self._as_in_container(self._container["command"]), host=self.host)
        wait_until(lambda: not self.process.running or self.probe("startup"), f"{self.name} to start")
        assert self.process.running, self.process.err
        self.pid = self.process.descendants()[0].pid

    def exec(self, *argv, **how):
        """As `kubectl exec`."""
        inside = SimpleNamespace(prefix=["nsenter", "--target", self.pid, "--net", "--mount", "--uts",
                                         "--pid", "--root", "--wd"])
        return self._lab.run(*self._as_in_container(argv), host=inside, **how)

    def probe(self, kind):
        asked = self._container[f"{kind}Probe"]
        port, = (it["containerPort"] for it in self._container["ports"]
                 if it["name"] == asked["httpGet"]["port"])
        url = f"http://{self.host.ip}:{port}{asked['httpGet']['path']}"
        return self._lab.run("curl", "-sS", "--fail-with-body", "--noproxy", "*", "--max-time",
                             asked["timeoutSeconds"], url, host=self._cluster.outside).code == 0

    def wait_ready(self):
        wait_until(lambda: self.probe("readiness"), f"{self.name} to be ready", interval=0.1)

    def delete(self):
        """Returns what the preStop hook said on stderr."""
        hook = self.exec(*self._container["lifecycle"]["preStop"]["exec"]["command"], check=True)
        os.kill(self.pid, signal.SIGTERM)
        assert self.process.wait() == 0
        return hook.err
