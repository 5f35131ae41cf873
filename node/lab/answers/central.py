"""Node 0 coordinates, and grants in the order of arrival. It too asks, by a message to itself."""
from typing import Any

from node import enter, send, serve

COORDINATOR = 0


class Node:
    def __init__(self, me: int, nodes: int) -> None:
        self.busy = False
        self.queue: list[int] = []

    def request(self) -> None:
        send(COORDINATOR, "request")

    def release(self) -> None:
        send(COORDINATOR, "release")

    def receive(self, sender: int, body: Any) -> None:
        if body == "grant":
            enter()
        elif body == "request":
            self.queue.append(sender)
        else:
            self.busy = False
        if self.queue and not self.busy:
            self.busy = True
            send(self.queue.pop(0), "grant")


serve(Node)
