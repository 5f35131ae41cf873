"""A link may take any time that the lease allows, and one that takes longer is named."""
import contextlib

from delay_relay import DelayRelay
from harness import RAA


@contextlib.contextmanager
def far_apart(lab, one_way, lease, *options):
    """Two nodes, each of which the other reaches through a relay."""
    group = lab.group(2, *options, lease=lease, start=False)
    ports = [lab.port() for _ in group]
    with contextlib.ExitStack() as relays:
        for node, port in zip(group, ports):
            relays.enter_context(DelayRelay(port, node.port, one_way))
            node.peers = [f"localhost:{it}" for it in ports]
            node.start("--advertise", f"localhost:{port}")
        yield group


def test_a_group_with_a_secret_forms_over_a_slow_link(lab):
    lab.run(RAA, "keygen", "secret", check=True)
    with far_apart(lab, 0.27, "2s", "--secret-file", "secret") as group:
        assert group.wait_ready()[0].client("lock", "x", "true").code == 0
        assert group[0].status()["unanswered"] == []
        assert "secret" not in group[0].process.err


def test_a_link_too_slow_for_the_lease_is_named(lab):
    with far_apart(lab, 0.6, "500ms") as (node, _):
        node.process.wait_for("too slow")
        status = node.client("status")
        assert status.code == 69 and "too slow" in status.err and "--lease" in status.err
