"""A node for `raa-lab grade -- python3 node.py`.

It asks everybody and enters when all have replied. But it always replies at once, so two nodes can enter
together. Change the class Node until it passes. For debugging, print to stderr.
"""
import json
import sys
from typing import Any


class Node:
    """Each `init` makes a new one, so keep all state in here."""

    def __init__(self, me: int, nodes: int) -> None:
        self.me = me
        self.others = [node for node in range(nodes) if node != me]
        self.awaited: set[int] = set()

    def request(self) -> None:
        """The user wants the lock. Call enter() once, now or in a later event."""
        self.awaited = set(self.others)
        for node in self.others:
            send(node, {"kind": "request"})
        if not self.awaited:
            enter()

    def release(self) -> None:
        """The user has left the critical section."""

    def receive(self, sender: int, body: Any) -> None:
        if body["kind"] == "request":
            send(sender, {"kind": "reply"})
        else:
            self.awaited.remove(sender)
            if not self.awaited:
                enter()


# The rest talks to the grader, and needs no change.

def send(to: int, body: Any) -> None:
    """The body is anything that JSON can hold. It arrives once, after all that was sent to `to` before."""
    print(json.dumps({"type": "send", "to": to, "body": body}))


def enter() -> None:
    print(json.dumps({"type": "enter"}))


def serve(make_node: Any) -> None:
    for line in sys.stdin:
        event = json.loads(line)
        if event["type"] == "init":
            node = make_node(event["id"], event["nodes"])
        elif event["type"] == "request":
            node.request()
        elif event["type"] == "release":
            node.release()
        else:
            node.receive(event["from"], event["body"])
        print(json.dumps({"type": "done"}), flush=True)


if __name__ == "__main__":
    serve(Node)
