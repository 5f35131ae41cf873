"""Ricart and Agrawala (1981): ask everybody, and defer the reply to a later request."""
from typing import Any

from node import enter, send, serve


class Node:
    def __init__(self, me: int, nodes: int) -> None:
        self.me = me
        self.others = [node for node in range(nodes) if node != me]
        self.clock = 0
        self.stamp = 0
        self.state = "idle"
        self.awaited: set[int] = set()
        self.deferred: list[int] = []

    def request(self) -> None:
        self.clock += 1
        self.stamp = self.clock
        self.state = "waiting"
        self.awaited = set(self.others)
        for node in self.others:
            send(node, {"kind": "request", "time": self.stamp})
        self.enter_if_permitted()

    def release(self) -> None:
        self.state = "idle"
        for node in self.deferred:
            send(node, {"kind": "reply"})
        self.deferred = []

    def receive(self, sender: int, body: Any) -> None:
        if body["kind"] == "reply":
            self.awaited.discard(sender)
            self.enter_if_permitted()
            return
        self.clock = max(self.clock, body["time"]) + 1
        ours_is_first = (self.stamp, self.me) < (body["time"], sender)
        if self.state == "holding" or (self.state == "waiting" and ours_is_first):
            self.deferred.append(sender)
        else:
            send(sender, {"kind": "reply"})

    def enter_if_permitted(self) -> None:
        if self.state == "waiting" and not self.awaited:
            self.state = "holding"
            enter()


serve(Node)
