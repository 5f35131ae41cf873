"""Floods that the limits permit cost nobody a lock."""
import contextlib

import msgpack
import zmq

from harness.wire import Connection, framed, zmq_socket
from jobs import SANITIZED


def send_all(client, messages):
    client.socket.sendall(b"".join(framed(id=id, **message) for id, message in enumerate(messages, 1)))


def test_questions_about_thousands_of_claims(lab):
    group = lab.group(2, "--insecure", lease="4s" if SANITIZED else "2s")
    node = group[0]
    holder = node.start_client("lock", "held", "-c", "echo inside; exec sleep 600")
    holder.wait_for("inside")
    crowds = [Connection(member) for member in group]
    for crowd in crowds:
        send_all(crowd, [dict(type="acquire", lock="held", mode="exclusive")] * 4_000 + [dict(type="renew")])
        assert crowd.receive()["type"] == "renewed"
    before = node.process.resident_bytes()

    askers = [Connection(member) for member in group]
    for asker in askers:
        send_all(asker, [dict(type="inspect")] * 256)
    with contextlib.ExitStack() as monitors:
        for _ in range(8):
            dealer = monitors.enter_context(zmq_socket(zmq.DEALER, node.port))
            for _ in range(4):
                dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}))
        assert Connection(node).call(type="inspect", id=1, lock="other")["type"] == "status"
        assert node.client("lock", "meanwhile", "true").code == 0
        for asker in askers:
            # Only the first reply is certain: by now the unread ones may be past their limit. It may leave
            # out a member that the flood has held up, and then says so.
            status = asker.receive()
            assert len(status["claims"]) >= (4_000 if status["unanswered"] else 4_001)
        assert SANITIZED or node.process.resident_bytes() - before < 100 * 2**20
    for member, asker in zip(group, askers):
        asker.close()
        assert member.client("lock", "afterwards", "true").code == 0
    for member in group:
        status = Connection(member).call(type="inspect", id=1)
        assert status["unanswered"] == [] and len(status["claims"]) > 4_000
    assert holder.running
    assert not any("loses its lease" in member.process.output for member in group)
