"""The C library and the Python package, installed in each way that they can be."""
import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import BUILD, ROOT
from harness.pages import Page
from jobs import SANITIZED, claims

pytestmark = [pytest.mark.skipif(SANITIZED, reason="nobody installs a sanitized build"),
              pytest.mark.xdist_group("computing")]

# Compiling the library anew takes a minute or two.
FROM_BUILD = [] if os.environ.get("RAA_PIP_COMPILES") else ["--config-settings", f"build-dir={BUILD}"]
PIP = {"env": {"PIP_NO_INDEX": 1, "PIP_NO_CACHE_DIR": 1, "PYTHONDONTWRITEBYTECODE": 1, "PYTHONPATH": None},
       "check": True, "timeout": 900}


@pytest.fixture(scope="module")
def node(shared_lab):
    return shared_lab.group(1, lease="3s")[0]


@pytest.fixture(scope="module")
def prefix(shared_lab):
    shared_lab.run("cmake", "--install", BUILD, "--prefix", "installed", check=True)
    return shared_lab.dir / "installed"


def test_a_c99_program_holds_a_lock_and_learns_of_its_loss(lab, node, prefix):
    shutil.copy(ROOT / "tests/e2e/orders.c", lab.dir)
    libraries = next(prefix.rglob("raa.pc")).parents[1]
    env = {"PKG_CONFIG_PATH": libraries / "pkgconfig", "LD_LIBRARY_PATH": libraries, "RAA_NODE": node.socket}
    lab.run("sh", "-c", "cc -std=c99 -pedantic -Wall -Wextra -Wstrict-prototypes -Werror orders.c "
            "$(pkg-config --cflags --libs raa) -o orders", env=env, check=True)
    lab.run("./orders", env=env, input="\n", check=True)

    holder = lab.start("./orders", env=env, stdin=subprocess.PIPE)
    token = int(holder.wait_for(r"token (\d+);")[1])
    assert [(claim["token"], claim["label"]) for claim in claims(node, "orders", "holders")] == [
        (token, "nightly")]
    assert node.client("break", "orders").code == 0
    assert holder.wait() == 1 and "broken by" in holder.err


def check_example(lab, node, python, below, **env):
    """Runs the manual's example, and checks that the library came from below that directory."""
    example = Page("docs/manual/programs.md").blocks("python")[0]
    source = example.text + "print(open('/proc/self/maps').read())"
    env = {"PYTHONPATH": None, "RAA_NODE": node.socket} | env
    out = lab.run(python, "-Bc", source, env=env, check=True).out
    assert re.match(r"writing with token [1-9]", out)
    assert re.search(r"\S+libraa-client", out)[0].startswith(str(below))


def test_an_installed_package_finds_its_library(lab, node, prefix):
    check_example(lab, node, sys.executable, prefix, PYTHONPATH=prefix / "lib/python3/dist-packages")


@pytest.mark.parametrize("place", ["/usr/local", "/usr", "/home/ann/.local"])
def test_the_package_is_installed_where_python_looks(lab, node, place):
    stage, home = lab.dir / "stage", {"HOME": "/home/ann", "PYTHONUSERBASE": None}
    lab.run("cmake", "--install", BUILD, "--prefix", place, env=home | {"DESTDIR": stage}, check=True)
    ask = "import site; print(*site.getsitepackages(), site.getusersitepackages())"
    searched = lab.run("/usr/bin/python3", "-c", ask, env=home, check=True).out.split()
    staged = ":".join(f"{stage}{directory}" for directory in searched)
    check_example(lab, node, "/usr/bin/python3", stage, PYTHONPATH=staged)


def pip_installed(lab, *words):
    lab.run(sys.executable, "-m", "venv", "--without-pip", "venv", check=True)
    python = lab.dir / "venv/bin/python"
    lab.run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *words, **PIP)
    return python


def test_a_wheel_carries_its_library_and_its_types(lab, node):
    lab.run(sys.executable, "-m", "pip", "wheel", ROOT / "node/python", *FROM_BUILD, **PIP)
    python = pip_installed(lab, *lab.dir.glob("raa-*.whl"))
    check_example(lab, node, python, lab.dir)
    assert list(lab.dir.glob("venv/lib/*/site-packages/raa/py.typed"))


def test_pip_installs_from_a_git_url(lab, node):
    clone = lab.dir / "clone"
    for folder in ("common", "monitor", "node"):
        shutil.copytree(ROOT / folder, clone / folder)
    shutil.copy(ROOT / "CMakeLists.txt", clone)
    lab.run("sh", "-ec", "git init -q; git add .; git -c user.name=a -c user.email=a@a.test commit -qm a",
            cwd=clone, check=True)
    python = pip_installed(lab, f"git+file://{clone}#subdirectory=node/python", *FROM_BUILD)
    check_example(lab, node, python, lab.dir / "venv")
