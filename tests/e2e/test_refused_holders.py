"""A holder whose key is refused is told so, and is not sent to look at its lease."""
import sys

import pytest

from harness import BUILD, Keys
from jobs import SANITIZED, hold

PROGRAM = """import raa, time
with raa.Client().lock("y") as hold:
    print("inside", flush=True)
    while True:
        hold.check()
        time.sleep(0.05)
"""


@pytest.mark.parametrize("change, told", [("unlisted", "--clients"), ("demoted", "the role watch")])
def test_a_holder_is_told_that_its_key_was_refused(lab, change, told):
    keys = Keys(lab)
    key = keys.make("web")
    remote = key.at(*lab.group(3, *keys.options, lease="4s"))
    holders = [hold(remote, "x")]
    if not SANITIZED:
        holders.append(lab.start(sys.executable, "-Bc", PROGRAM,
                                 env=remote.env | {"PYTHONPATH": BUILD / "python"}))
        holders[-1].wait_for("^inside")
    keys.list.write_text("" if change == "unlisted" else key.line.replace(" lock ", " watch "))
    assert holders[0].wait() == 75
    for holder in holders:
        assert holder.wait() != 0
        assert "its key was refused" in holder.err and told in holder.err and "not renewed" not in holder.err
