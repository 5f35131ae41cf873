"""The other tests rely on the harness to clean up, to notice sanitizers and to cut links."""
import sys

import pytest

from harness import Lab, alive


def test_an_orphan_in_another_session_is_ended():
    with Lab() as lab:
        orphan = int(lab.run("sh", "-c", "setsid sleep 600 & echo $!").out)
        assert alive(orphan)
    assert not alive(orphan)


def test_a_sanitizer_report_fails_the_test():
    with pytest.raises(AssertionError, match="a sanitizer reported"):
        with Lab() as lab:
            lab.run("sh", "-c", "echo '==1==ERROR: AddressSanitizer: made up' >&2")


def test_a_pane_shows_output_and_passes_on_ctrl_c(lab):
    pane = lab.pane("sh", "-c", "stty size; exec sleep 600")
    pane.wait_for("24 80")
    pane.keys("C-c")
    assert pane.wait() == 130


def test_a_cut_drops_packets_until_it_is_healed(lab):
    a, b, c = network = lab.network(3)
    listen = "import socket, time; s = socket.create_server(('%s', 80)); print('up'); time.sleep(600)"
    lab.start(sys.executable, "-uc", listen % b.ip, host=b).wait_for("up")

    def reaches_b(host, seconds):
        dial = f"import socket; socket.create_connection(('{b.ip}', 80), {seconds})"
        return lab.run(sys.executable, "-c", dial, host=host).code == 0

    network.cut(a, b)
    assert not reaches_b(a, 0.3)
    assert reaches_b(c, 10)
    network.heal()
    assert reaches_b(a, 10)
