"""Members that restart with options that were meant for once, or without their memory."""
from harness import Group
from harness.wire import Connection, framed


def test_a_majority_recovers_with_new_group_left_in_its_options(lab):
    group = lab.group(3, "--new-group", lease="500ms", state=True)
    for node in group:
        node.kill()
    assert Group(group[:2]).start().wait_ready()[0].client("lock", "x", "true").code == 0


def test_pipelined_advances_stop_at_the_limit_and_stay_counted(lab):
    group = lab.group(3, "--ephemeral", lease="2s")
    client, names = Connection(group[0]), range(1, 2_501)
    client.socket.sendall(b"".join(
        framed(type="count", id=name, operation="advance", name=str(name),
               advance=dict(caller=1, number=name))
        for name in names))
    confirmed = [reply["id"] for reply in (client.receive() for _ in names) if reply["type"] == "value"]
    # Owners that create at the same moment can pass the limit together.
    assert 1_024 <= len(confirmed) < len(names)
    client.socket.sendall(framed(type="count", id=9_999, operation="advance", name="late",
                                 advance=dict(caller=2, number=1)))
    assert client.receive()["error"] == "limit"

    group[1].restart().wait_ready()
    client.socket.sendall(b"".join(framed(type="count", id=name, operation="read", name=str(name))
                                   for name in confirmed))
    replies = [client.receive() for _ in confirmed]
    assert {reply.get("error") or reply["value"] for reply in replies} == {1, "value_lost"}
