"""What a cleaner of temporary files, or an operator, may remove under a running node."""
import os
import shutil
import stat

import pytest

from harness import wait_until


def advance(node):
    return node.client("eventcount", "advance", "jobs", "-w", "10s", check=True).out.strip()


def with_node_frozen(node, action):
    """`rmtree` fails in a directory that the node writes to meanwhile."""
    node.freeze()
    action()
    node.thaw()


def is_whole(state):
    """A database that has just been made has its rows in the main file."""
    return state.exists() and b"jobs" in state.read_bytes()


def recreate(directory):
    shutil.rmtree(directory)
    directory.mkdir()


@pytest.mark.parametrize("harm", [
    pytest.param(recreate, id="made anew"),
    pytest.param(shutil.rmtree, id="removed"),
    pytest.param(lambda directory: directory.rename(f"{directory}.old"), id="moved"),
    pytest.param(lambda directory: (directory / "state").unlink(), id="file removed"),
    pytest.param(lambda directory: os.truncate(directory / "state", 0), id="file emptied"),
    pytest.param(lambda directory: (directory / "state-wal").unlink(), id="log removed"),
    pytest.param(lambda directory: os.truncate(directory / "state-wal", 0), id="log emptied"),
])
@pytest.mark.parametrize("found_by", ["a look", "a save"])
def test_the_whole_state_comes_back(lab, harm, found_by):
    node, = lab.group(1, lease="300ms" if found_by == "a look" else "2s", state=True)
    assert advance(node) == "1"
    assert node.client("once", "--key", "k", "job", "echo", "ran", check=True).out == "ran\n"
    with_node_frozen(node, lambda: harm(node.state_dir))
    if found_by == "a save":
        node.client("eventcount", "advance", "other", "-w", "10s", check=True)
    node.process.wait_for("was removed or changed")
    wait_until(lambda: is_whole(node.state_dir / "state"), "the new state")
    other, = lab.group(1, start=False)
    assert other.start("--state-dir", node.state_dir).process.wait() == 69
    assert advance(node.restart().wait_ready()) == "2"
    assert node.client("once", "--key", "k", "job", "echo", "ran", check=True).out == ""


def test_another_nodes_state_is_not_written_over(lab):
    (node,), (other,) = (lab.group(1, lease="300ms", state=True) for _ in range(2))
    other.stop()
    theirs = (other.state_dir / "state").read_bytes()
    node.freeze()
    shutil.rmtree(node.state_dir)
    other.state_dir.rename(node.state_dir)
    node.thaw()
    node.process.wait_for(f"now holds the state of {other.address}")
    assert (node.state_dir / "state").read_bytes() == theirs
    (node.state_dir / "state").unlink()
    assert advance(node) == "1"


def test_the_socket_comes_back_and_holders_stay(lab):
    node, = lab.group(1, start=False)
    directory = lab.dir / "run" / "raa"
    directory.mkdir(parents=True)
    directory.chmod(0o711)
    node.socket = directory / "node.sock"
    lock_file = directory / "node.sock.lock"
    holder = node.start().wait_ready().start_client("lock", "x", "-c", "echo inside; exec sleep 600")
    holder.wait_for("inside")
    for remove in (node.socket.unlink, lock_file.unlink, lambda: shutil.rmtree(lab.dir / "run")):
        with_node_frozen(node, remove)
        wait_until(lambda: lock_file.exists() and node.client("lock", "-n", "x", "true").code == 1,
                   "the socket to be made again")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (directory, node.socket)] == [0o711, 0o600]
    assert holder.running


def test_a_node_leaves_alone_a_socket_that_has_taken_the_place_of_its_own(lab):
    (node,), (other,) = lab.group(1, lease="300ms"), lab.group(1, lease="300ms", start=False)
    node.freeze()
    for path in lab.dir.glob(f"{node.socket.name}*"):
        path.unlink()
    other.socket = node.socket
    other.start().wait_ready()
    node.thaw()
    node.process.wait_for("is in use")
    assert node.stop() == 0
    assert other.status()["node"] == other.address
