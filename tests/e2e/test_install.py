"""What `cmake --install` and CPack make."""
import re
import shutil

import pytest

from harness import BUILD

pytestmark = pytest.mark.skipif(bool(re.search(r"^RAA_SANITIZE:\w+=.", (BUILD / "CMakeCache.txt").read_text(),
                                               re.MULTILINE)), reason="nobody installs a sanitized build")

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


def test_systemd_accepts_the_unit(lab, prefix):
    needs("systemd-analyze")
    unit = prefix / "lib/systemd/system/raa.service"
    assert f"EnvironmentFile={prefix}/etc/default/raa\n" in unit.read_text()
    assert "raa" not in lab.run("systemd-analyze", "verify", "--man=no", unit, check=True).output


def test_installing_again_keeps_the_options(lab, prefix):
    (prefix / "etc/default/raa").write_text("RAA_OPTIONS=mine\n")
    lab.run("cmake", "--install", BUILD, "--prefix", prefix, check=True)
    assert (prefix / "etc/default/raa").read_text() == "RAA_OPTIONS=mine\n"


@pytest.mark.parametrize("command", ["raa", "raa lock", "raa status", "raa-monitor"])
def test_the_man_page_has_every_option(lab, prefix, command):
    program, *words = command.split()
    page = (prefix / f"share/man/man1/{program}.1").read_text().replace(r"\-", "-")
    listed = re.findall(r"^ +-.*", lab.run(prefix / "bin" / program, *words, "--help").out, re.MULTILINE)
    options = set(re.findall(r"--[a-z][a-z-]+", "\n".join(listed))) - {"--help", "--version"}
    assert options and {option for option in options if option not in page} == set()


@pytest.mark.parametrize("typed, offered", [
    ("raa ev", "eventcount"), ("raa serve --sta", "--state-dir"), ("raa lock x --at", "--at-least"),
    ("raa -a mae", "maekawa"), ("raa checkpoint v", "verify"), ("raa-monitor --shi", "--shiviz")])
def test_completion(lab, prefix, typed, offered):
    script = f"""source {prefix}/share/bash-completion/completions/{typed.split()[0]}
                 COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}; _raa; echo "${{COMPREPLY[*]}}" """
    assert lab.run("bash", "-c", script).out == offered + "\n"


def test_the_debian_package(lab):
    needs("dpkg-shlibdeps")
    lab.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", lab.dir, check=True, timeout=120)
    package, = lab.dir.glob("raa_*.deb")
    depends = lab.run("dpkg-deb", "--field", package, "Depends").out
    assert "libzmq5" in depends and "libncursesw" in depends and "-dev" not in depends
    lab.run("dpkg-deb", "--raw-extract", package, "root", check=True)
    root = lab.dir / "root"
    assert (root / "etc/default/raa").exists()
    assert 'ExecStart="/usr/bin/raa" serve' in (root / "usr/lib/systemd/system/raa.service").read_text()
    assert lab.run(root / "usr/bin/raa", "serve", "--version").code == 0
