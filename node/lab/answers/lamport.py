"""Lamport (1978): every node keeps the queue of requests, and the first in it enters."""
from typing import Any

from node import enter, send, serve


class Node:
    def __init__(self, me: int, nodes: int) -> None:
        self.me = me
        self.clock = 0
        self.queue: dict[int, int] = {}  # the time of each node's request
        self.heard = {node: 0 for node in range(nodes) if node != me}  # each one's latest timestamp
        self.waiting = False

    def request(self) -> None:
        self.broadcast("request")
        self.queue[self.me] = self.clock
        self.waiting = True
        self.enter_if_first()

    def release(self) -> None:
        del self.queue[self.me]
        self.broadcast("release")

    def receive(self, sender: int, body: Any) -> None:
        kind, time = body
        self.clock = max(self.clock, time) + 1
        self.heard[sender] = time
        if kind == "request":
            self.queue[sender] = time
            send(sender, ["ack", self.clock])
        elif kind == "release":
            del self.queue[sender]
        self.enter_if_first()

    def broadcast(self, kind: str) -> None:
        self.clock += 1
        for node in self.heard:
            send(node, [kind, self.clock])

    def enter_if_first(self) -> None:
        if not self.waiting:
            return
        ours = (self.queue[self.me], self.me)
        is_first = ours == min((time, node) for node, time in self.queue.items())
        if is_first and all((time, node) > ours for node, time in self.heard.items()):
            self.waiting = False
            enter()


serve(Node)
