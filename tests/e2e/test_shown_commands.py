"""A node is told a program's name, and its arguments only with --show-command."""
import json
import sys

import pytest

from harness import BUILD, RAA, wait_until
from jobs import SANITIZED, claims

SECRET = "hunter2"


@pytest.fixture(scope="module")
def node(shared_lab):
    return shared_lab.group(1, lease="4s", state=True)[0]


def shown(node, verb, lock, *words):
    """The command in the history, once `raa VERB` has run."""
    node.client(*verb, lock, *words, env={"SHELL": "/bin/sh"})
    return wait_until(lambda: node.client("history", "--json", lock).json_lines())[-1]["command"]


@pytest.mark.parametrize("words, name", [
    (["/bin/echo", f"--password={SECRET}"], "echo"),
    (["env", f"PASSWORD={SECRET}", "true"], "env"),
    ([f"PASSWORD={SECRET}", "true"], ""),
    ([f"echo --password={SECRET}"], "echo"),
    (["-c", f" /bin/echo {SECRET}"], "echo"),
    (["-c", f"true;echo {SECRET}"], "true"),
    (["-c", f"A={SECRET} B=/{SECRET} true"], "true"),
    (["-c", f"A='x {SECRET} y' true"], "sh"),
    (["-c", f"A=x\\ {SECRET} true"], "sh"),
    (["-c", f"A=$(echo {SECRET} ) true"], "sh"),
    (["-c", f"A={SECRET}"], "sh")])
def test_only_the_programs_name_is_shown(node, words, name):
    assert shown(node, ["lock"], "named", *words) == name


@pytest.mark.parametrize("verb", [["lock"], ["once", "--key", "k"]], ids=["lock", "once"])
def test_show_command_shows_the_rest(node, verb):
    assert shown(node, verb, "hidden", "echo", SECRET) == "echo"
    assert shown(node, [*verb, "--show-command"], "whole", "echo", SECRET) == f"echo {SECRET}"
    assert shown(node, [*verb, "--show-command"], "line", "-c", "A=b true") == "A=b true"


def test_no_argument_reaches_status_events_or_the_state_directory(lab):
    node, = lab.group(1, lease="4s", state=True)
    monitor = lab.monitor("--json", node.address)
    wait_until(lambda: node.client("lock", "x", "true", SECRET).code == 0 and '"enter"' in monitor.out)
    done = node.client("lock", "x", "-c", f"{RAA} checkpoint take >&2 && {RAA} status --json # {SECRET}")
    assert json.loads(done.out)["locks"][0]["holders"] and node.stop() == 0
    stored = b"".join(path.read_bytes() for path in node.state_dir.rglob("*") if path.is_file())
    assert SECRET not in done.out + monitor.out + node.process.output and SECRET.encode() not in stored


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_a_library_sends_only_its_programs_name(node):
    source = "import raa, time\nwith raa.Client().lock('library'): time.sleep(600)"
    node.lab.start(sys.executable, "-Bc", source, f"--password={SECRET}",
                   env={"RAA_NODE": node.socket, "PYTHONPATH": BUILD / "python"})
    holder, = wait_until(lambda: claims(node, "library", "holders"))
    assert holder["command"] == sys.executable.rpartition("/")[2]
