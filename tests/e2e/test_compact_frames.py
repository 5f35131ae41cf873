"""Who is sent the compact form, which the first release would take for junk."""
import msgpack
import zmq

from harness.wire import listening_as, zmq_socket

PONG = 2


def test_a_member_gets_compact_frames_from_its_ping_until_it_reconnects(lab):
    node, other, gone = lab.group(3, "--insecure", lease="2s")
    other.stop()
    gone.stop()

    with zmq_socket(zmq.DEALER, node.port) as dealer:
        def answer_to(frames, number, revision):
            """The PONG to a PING, which is repeated until that gets through."""
            for frame in frames():
                if isinstance(frame, list):
                    kind, _, answered, *_ = frame[3]
                    if (kind, answered) == (PONG, number):
                        return frame
                elif (frame.get("kind"), frame.get("round")) == ("PONG", number):
                    return frame
                dealer.send(msgpack.packb(ping | {"round": number, "revision": revision}))

        with listening_as(gone) as frames:
            ping = next(it for it in frames() if it.get("kind") == "PING")
            member = sorted(it.port for it in (node, other, gone)).index(gone.port)
            ping |= {"sender": member, "from": [member, 7], "leased": False, "address": gone.address}
            assert isinstance(answer_to(frames, 1, None), dict)
            assert isinstance(answer_to(frames, 2, 2), list)
            assert isinstance(answer_to(frames, 3, None), dict)
            assert isinstance(answer_to(frames, 4, 2), list)
            dealer.send(msgpack.packb({"v": 1, "type": "DESCRIBE"}))
            assert dealer.recv()  # so no PING is still on its way

        with listening_as(gone) as frames:
            first_ping = next(it for it in frames() if isinstance(it, list) or it.get("kind") == "PING")
            assert isinstance(first_ping, dict)
