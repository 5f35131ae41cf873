"""What `cmake --install` and CPack make."""
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import BUILD, Keys
from harness.mounts import OWN_SOCKETS, Mounts
from jobs import SANITIZED

pytestmark = [pytest.mark.skipif(SANITIZED, reason="nobody installs a sanitized build"),
              pytest.mark.xdist_group("computing")]

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(raa 1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE raa::client)
"""
PROGRAM = """#include <cstdio>
#include <mutex>
#include <raa/client.hpp>

int main() {
    raa::Client client;
    raa::Mutex mutex{client, "orders"};
    std::unique_lock guard{mutex};
    std::printf("%lld", static_cast<long long>(mutex.token()));
}
"""


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def prefix(shared_lab):
    shared_lab.run("cmake", "--install", BUILD, "--prefix", "installed", check=True)
    return shared_lab.dir / "installed"


def test_a_separate_project_takes_a_lock_from_an_installed_node(lab, prefix):
    socket = lab.dir / "node.sock"
    node = lab.start(prefix / "bin/raa", "serve", "-l", lab.port(), "-n1", "--lease=1s", "--socket", socket)
    (lab.dir / "CMakeLists.txt").write_text(PROJECT)
    (lab.dir / "user.cpp").write_text(PROGRAM)
    lab.run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", check=True, timeout=120)
    lab.run("cmake", "--build", "build", check=True, timeout=120)
    assert int(lab.run("build/user", env={"RAA_NODE": socket}, check=True).out) > 0
    with open(f"/proc/{node.pid}/maps") as maps:
        assert str(BUILD) not in maps.read()


def test_helpers_are_run_only_from_this_versions_directory(lab, prefix):
    moved = shutil.copytree(prefix, lab.dir / "moved")
    helpers, = (moved / "libexec/raa").iterdir()
    (lab.dir / "raa").symlink_to(moved / "bin/raa")
    key = Keys(lab).make("web")
    assert lab.run("./raa", "keygen", "another").code == 0

    # As after an upgrade. The new helpers are also in the caller's directory and on the PATH.
    newer = helpers.rename(helpers.with_name("99.0.0"))
    for helper, line in [("raa-node", ["serve", "-l", lab.port(), "--check"]),
                         ("raa-bridge", ["status", "--node", lab.port(), "--key-file", key.path])]:
        done = lab.run(moved / "bin/raa", *line, cwd=newer, env={"PATH": f"{newer}:{lab.env['PATH']}"})
        assert (done.code, done.err.count("\n")) == (69, 1)
        assert f"cannot run the helper program {helpers / helper}" in done.err and "upgraded" in done.err


def test_the_installed_lab_has_its_examples_and_answers(lab, prefix):
    files = prefix / "share/raa/lab"
    lab.run(prefix / "bin/raa-lab", "play", files / "examples/tie.lab", check=True)
    lab.run(prefix / "bin/raa-lab", "grade", "--runs=1", "--max-states=1", "--", sys.executable, "-B",
            files / "answers/central.py", check=True)


def test_systemd_accepts_the_unit(lab, prefix):
    needs("systemd-analyze")
    unit = prefix / "lib/systemd/system/raa.service"
    assert f"EnvironmentFile={prefix}/etc/default/raa\n" in unit.read_text()
    assert f'--config "{prefix}/etc/raa/raa.conf"' in unit.read_text()
    assert "raa" not in lab.run("systemd-analyze", "verify", "--man=no", unit, check=True).output


def test_the_unit_does_not_restart_on_what_needs_a_person(lab, prefix):
    unit = (prefix / "lib/systemd/system/raa.service").read_text()
    final = {int(code) for code in re.search("^RestartPreventExitStatus=(.*)", unit, re.MULTILINE)[1].split()}
    assert final == {lab.run(prefix / "bin/raa", "serve").code, 65, 77, 78}


def read_only_under(unit):
    """The trees that systemd.exec(5) makes read-only for this unit, and those that it then exempts."""
    settings = dict(re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE))
    protected = {"strict": ["/"], "full": ["/usr", "/boot", "/efi", "/etc"]}[settings["ProtectSystem"]]
    return protected, [f"/var/lib/{settings['StateDirectory']}", *settings.get("ReadWritePaths", "").split()]


def test_the_unit_lets_the_node_write_another_state_directory(prefix):
    protected, exempt = read_only_under((prefix / "lib/systemd/system/raa.service").read_text())

    def writable(place):
        is_below = Path(place).is_relative_to
        return any(map(is_below, exempt)) or not any(map(is_below, protected))

    assert all(map(writable, ["/var/lib/raa", "/var/lib/raa-2", "/srv/raa", "/mnt/ssd/raa", "/data/raa"]))
    assert not any(map(writable, ["/etc/raa", "/usr/bin"]))


def test_installing_again_keeps_the_options(lab, prefix):
    edited = [prefix / "etc/default/raa", prefix / "etc/raa/raa.conf"]
    for path in edited:
        path.write_text(path.read_text() + "# mine\n")
    lab.run("cmake", "--install", BUILD, "--prefix", prefix, check=True)
    assert all(path.read_text().endswith("# mine\n") for path in edited)


def completions(lab, prefix, typed):
    script = f"""source {prefix}/share/bash-completion/completions/{typed.split()[0]}
                 COMP_WORDS=({typed} ''); COMP_CWORD={typed.count(" ")}; _raa; echo "${{COMPREPLY[*]}}" """
    return lab.run("bash", "-c", script, check=True).out.split()


@pytest.mark.parametrize("program, some", [("raa", {"serve", "lock", "break", "checkpoint", "keygen"}),
                                           ("raa-lab", {"play", "check", "grade"}), ("raa-monitor", set())])
def test_help_man_page_and_completion_agree(lab, prefix, program, some):
    page = (prefix / f"share/man/man1/{program}.1").read_text().replace(r"\-", "-")
    options_section = re.search(r"^\.SH OPTIONS\n(.*?)^\.SH", page, re.MULTILINE | re.DOTALL)[1]
    commands = completions(lab, prefix, f"{program} ")
    assert some <= set(commands) and "@" not in page
    for command in [program, *(f"{program} {command}" for command in commands)]:
        shown = lab.run(prefix / "bin" / program, *command.split()[1:], "--help", check=True).out
        listed = re.findall(r"^ {2,12}((?:--?[\w-]+,? *)+)", shown, re.MULTILINE)
        options = [re.findall(r"--[a-z-]+", names) for names in listed]
        assert ["--help"] in options
        assert set(completions(lab, prefix, f"{command} -")) == set(sum(options, []))

        # An option that an earlier command has too is given by its first name alone.
        part = options_section.split(f".SS {command}\n")[-1].split(".SS ")[0]
        entries = re.findall(r"^\.TP\n(.*)", part, re.MULTILINE)
        in_page = [re.findall(r"--[a-z-]+", entry) for entry in entries]
        shared = re.findall(r"--[a-z-]+", part.partition("As above:")[2])
        assert [names for names in options if names[0] not in shared] == in_page
        assert len(options) == len(in_page) + len(shared)


@pytest.mark.parametrize("typed, offered", [
    ("raa-lab gr", "grade"), ("raa-lab check --wi", "--without"), ("raa-lab check --without f", "fifo"),
    ("raa ev", "eventcount"), ("raa serve --sta", "--state-dir"), ("raa lock x --at", "--at-least"),
    ("raa -a mae", "maekawa"), ("raa checkpoint v", "verify"), ("raa-monitor --shi", "--shiviz"),
    ("raa history --si", "--since"), ("raa serve --log-format j", "json"),
    ("raa once --per w", "week"), ("raa serve --socket-group roo", "root"), ("raa member rem", "remove"),
    ("raa serve --con", "--config"), ("raa-monitor --als", "--also-secret-file")])
def test_completion(lab, prefix, typed, offered):
    assert completions(lab, prefix, typed) == [offered]


@pytest.fixture(scope="module")
def package(shared_lab):
    needs("dpkg-shlibdeps")
    shared_lab.run("cpack", "--config", BUILD / "CPackConfig.cmake", check=True, timeout=120)
    package, = shared_lab.dir.glob("raa_*.deb")
    return package


def test_the_package_depends_on_libraries_alone(lab, package):
    depends = lab.run("dpkg-deb", "--field", package, "Depends").out
    assert all(name in depends for name in ("libzmq5", "libsqlite3", "libncursesw")) and "-dev" not in depends


def test_lintian_accepts_the_package(lab, package):
    needs("lintian")
    done = lab.run("lintian", "--fail-on", "error,warning", package, timeout=120)
    assert (done.code, done.out) == (0, "")


DPKG = "dpkg --no-triggers"  # indexing the man pages is slow

# What dpkg writes lands in memory, and systemctl only notes what it is asked.
SCRATCH_SYSTEM = f"""{OWN_SOCKETS}; mkdir -p /run/systemd/system
for top in etc usr var; do
    mkdir /run/$top /run/$top.work
    mount -t overlay scratch -o lowerdir=/$top,upperdir=/run/$top,workdir=/run/$top.work /$top
done
printf '#!/bin/sh\\necho "$*" >>/run/systemctl.log' >/usr/local/bin/systemctl
chmod +x /usr/local/bin/systemctl"""


def test_the_life_of_the_package(lab, package):
    lab.dir.chmod(0o755)
    host = Mounts(lab, SCRATCH_SYSTEM, lab.network(1)[0])
    how = dict(host=host,
               env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": None, "XDG_STATE_HOME": None})

    def as_root(line):
        return lab.run("sh", "-ec", line, check=True, timeout=120, **how).out

    def as_user(user, line):
        return lab.start("setpriv", "--reuid", user, "--regid", user, "--init-groups", "sh", "-c", line,
                         **how)

    # Then the directories that systemd would make.
    as_root(f"""{DPKG} -i {package}; raa keygen /etc/raa/secret; chown raa /etc/raa/secret
                install -d -o raa -g raa /run/raa /var/lib/raa; useradd -U -G raa alice; useradd -U bob""")
    service = as_root("sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/raa.service")
    as_user("raa", f"RAA_OPTIONS='-l 1234 -n 1 --lease 3s --secret-file /etc/raa/secret'; exec {service}")

    # The main job, beside the service.
    for line in ["-l 1244", "-l 1245 1244", "-l 1246 1244 1245"]:
        as_user("raa", f"exec raa {line} --hold 20ms --rest 20ms")
    assert as_user("raa", "raa-monitor --entries 9 1244").wait() == 0
    assert as_user("bob", "raa-monitor --insecure 1244").wait() == 77

    assert as_user("alice", "raa status --wait 30s").wait() == 0
    assert as_user("bob", "raa lock x true").wait() == 77
    in_python = "python3 -c 'import raa; raa.Client().lock(\"python\").acquire()'"
    as_root(in_python)
    stranger = as_user("bob", in_python)
    assert stranger.wait() == 1 and "raa.Denied" in stranger.err
    job = as_user("alice", "exec raa lock x -c 'echo inside; exec sleep 600'")
    job.wait_for("inside")
    as_root(f"echo RAA_OPTIONS=mine >/etc/default/raa; {DPKG} -i {package}; grep mine /etc/default/raa")
    assert job.running and as_user("alice", "raa lock -n x true").wait() == 1
    assert set(as_root("cat /run/systemctl.log").splitlines()) == {"daemon-reload"}

    as_root(f"{DPKG} -P raa; test ! -e /usr/bin/raa; test -s /etc/raa/secret; test -s /var/lib/raa/state")
    as_root("test ! -e /usr/lib/python3/dist-packages/raa")
    assert "disable --now raa.service" in as_root("cat /run/systemctl.log")
