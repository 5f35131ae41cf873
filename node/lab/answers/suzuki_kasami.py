"""Suzuki and Kasami (1985): broadcast a numbered request, and the token comes with its queue."""
from typing import Any

from node import enter, send, serve


class Node:
    def __init__(self, me: int, nodes: int) -> None:
        self.me = me
        self.requested = [0] * nodes  # the highest number heard from each node
        self.token: Any = {"served": [0] * nodes, "queue": []} if me == 0 else None
        self.holding = False

    def request(self) -> None:
        if self.token:
            self.hold()
            return
        self.requested[self.me] += 1
        for node in range(len(self.requested)):
            if node != self.me:
                send(node, {"kind": "request", "number": self.requested[self.me]})

    def release(self) -> None:
        self.holding = False
        self.token["served"][self.me] = self.requested[self.me]
        self.pass_token_on()

    def receive(self, sender: int, body: Any) -> None:
        if body["kind"] == "token":
            self.token = body["token"]
            self.hold()
            return
        self.requested[sender] = max(self.requested[sender], body["number"])
        if self.token and not self.holding:
            self.pass_token_on()

    def hold(self) -> None:
        self.holding = True
        enter()

    def pass_token_on(self) -> None:
        queue = self.token["queue"]
        for node, number in enumerate(self.requested):
            if number > self.token["served"][node] and node not in queue:
                queue.append(node)
        if queue:
            send(queue.pop(0), {"kind": "token", "token": self.token})
            self.token = None


serve(Node)
