"""The hosts that the manual speaks of, each with its own network, name, /etc, /var/lib and /run.

They run the real programs, with the package's command line. `stand-in` plays sudo, systemd, scp and apt.
With RAA_REWRITE=1 the nodes have their default settings, and the pages get the output of that run.
"""
import fcntl
import json
import os
import re
import textwrap
import time
from pathlib import Path

from .mounts import OWN_SOCKETS, Mounts
from .pages import Page
from .process import ROOT, wait_until

REWRITING = bool(os.environ.get("RAA_REWRITE"))
NAMES = ["alpha", "beta", "gamma", "delta", "epsilon", "web"]
SET_UP = """hostname {name}
{own_sockets}
mkdir /run/etc /run/work
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work etc /etc
cp hosts /etc/hosts
rm -rf /etc/raa; mkdir /etc/raa
grep -q ^raa: /etc/passwd || echo raa:x:4711:4711::/:/bin/false >>/etc/passwd
grep -q ^raa: /etc/group || echo raa:x:4711: >>/etc/group
mount -t tmpfs -o size=32m,mode=755 state /var/lib"""


def write_program(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def zone_far_from_midnight():
    """A value for TZ in which it is now about noon, so that the day does not change during a test."""
    return f"NOON{time.gmtime().tm_hour - 12:+}"


def service_command(config_file):
    """The line by which the package's unit starts a node."""
    unit = (ROOT / "node/packaging/raa.service.in").read_text()
    return "raa" + re.search(r'ExecStart="@bin_dir@/raa"(.*)', unit)[1].replace("@config_file@", config_file)


class Site:
    def __init__(self, lab, programs):
        """`programs` maps the name of each program that the manual makes up to a line of shell."""
        self.lab = lab
        self.members = NAMES[:3]  # the hosts that the prompt `each$` stands for
        self._exports = dict.fromkeys(NAMES, "")
        network = lab.network(len(NAMES))
        (lab.dir / "hosts").write_text("".join(f"{host.ip} {name}\n" for host, name in zip(network, NAMES)))
        self._hosts = {name: Mounts(lab, SET_UP.format(name=name, own_sockets=OWN_SOCKETS), host)
                       for name, host in zip(NAMES, network)}
        for folder in ["bin", "roots", *NAMES]:
            (lab.dir / folder).mkdir()
        for name in ["sudo", "systemctl", "reboot", "scp", "apt", "adduser"]:
            (lab.dir / "bin" / name).symlink_to(Path(__file__).with_name("stand-in"))
        for name, line in programs.items():
            write_program(lab.dir / "bin" / name, line)
        for name, host in self._hosts.items():
            (lab.dir / "roots" / name).symlink_to(host.root)

        self._env = {"PATH": f"{lab.dir}/bin:{lab.env['PATH']}", "SITE_ROOTS": lab.dir / "roots",
                     "SITE_EXEC_START": service_command("/etc/raa/raa.conf")}
        if not REWRITING:
            self._env |= {"RAA_LEASE": "3s", "RAA_PATIENCE": "1s"}

    def start(self, host, command):
        script = f"cd {host}; HOME=$PWD; exec 2>&1\n{self._exports[host]}{command}"
        return self.lab.start("bash", "-o", "pipefail", "-c", script, host=self._hosts[host], env=self._env)

    def run(self, host, command, exit_code=0):
        if command.startswith("export "):
            self._exports[host] += f"{command}\n"
        process = self.start(host, command)
        assert process.wait(90) == exit_code, f"{host}$ {command}\n{process.out}"
        return process.out

    def status(self):
        asked = self.start("alpha", "raa status --json 2>/dev/null")
        asked.wait()
        return json.loads(asked.out)

    def in_background(self, host, command):
        """Returns once the command holds or awaits its lock."""
        def requests():
            return sum(len(lock["holders"] + lock["waiters"]) for lock in self.status()["locks"])

        before = requests()
        process = self.start(host, command)
        wait_until(lambda: requests() > before, f"`{command}` to ask")
        return process

    def set_up_group(self):
        self.follow(Page("docs/manual/getting-started.md").section("Set up three hosts"), rewrite=False)

    def follow(self, section, rewrite=REWRITING):
        """Does what the section's blocks say, and compares what it shows with what happens."""
        for block in section.blocks("toml", "console"):
            if block.language == "toml":
                self._write(block.text)
            for step in block.steps:
                for host in self.members if step.host == "each" else [step.host]:
                    self._take(step, host, section, rewrite)

    def _write(self, text):
        """The first line is `# PATH on HOST`, or `# Add to PATH on HOST`. HOST may be `each host`."""
        adds, path, host = re.match(r"# (Add to )?(\S+) on (\w+)", text).groups()
        for name in self.members if host == "each" else [host]:
            with open(self._hosts[name].root + path, "a" if adds else "w") as file:
                file.write(text)

    def _take(self, step, host, section, rewrite):
        if step.command.endswith(" &"):
            self.in_background(host, step.command[:-1])
        elif rewrite and step.shown and "..." not in step.shown:
            replace_output(section, step, self.run(host, step.command, step.exit_code))
        else:
            output = self.run(host, step.command, step.exit_code)
            left_out = not step.shown and step.command.startswith("sudo ")  # a step of a procedure
            assert left_out or step.shows(output), f"{host}$ {step.command}\n{output}"


def replace_output(page, step, output):
    typed = f"{step.host}$ {step.command}\n"
    with open(page.path, "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # other workers rewrite the page's other sections
        text = file.read()
        for indent in ["", "   "]:  # in a numbered list, a block is indented
            old, new = (textwrap.indent(typed + lines, indent) for lines in (step.shown, output))
            text = text.replace(f"\n{old}", f"\n{new}")
        file.seek(0)
        file.write(text)
        file.truncate()
