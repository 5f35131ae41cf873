"""Maekawa (1985): collect the votes of a row and a column, and give a vote back when its voter asks."""
import math
from typing import Any

from node import enter, send, serve

Stamp = tuple[int, int]


class Node:
    def __init__(self, me: int, nodes: int) -> None:
        side = math.isqrt(nodes - 1) + 1
        self.me = me
        self.quorum = [it for it in range(nodes) if it // side == me // side or it % side == me % side]
        self.clock = 0
        self.waiting = False
        self.votes: set[int] = set()
        self.voted_for: Stamp | None = None
        self.queue: list[Stamp] = []

    def request(self) -> None:
        self.clock += 1
        self.waiting = True
        for node in self.quorum:
            send(node, ["request", self.clock])

    def release(self) -> None:
        self.votes = set()
        for node in self.quorum:
            send(node, ["release", self.clock])

    def receive(self, sender: int, body: Any) -> None:
        kind, time = body
        self.clock = max(self.clock, time)
        if kind == "vote":
            self.votes.add(sender)
            if len(self.votes) == len(self.quorum):
                self.waiting = False
                enter()
        elif kind == "inquire":
            if self.waiting and sender in self.votes:
                self.votes.remove(sender)
                send(sender, ["relinquish", self.clock])
        else:
            self.arbitrate(kind, (time, sender))

    def arbitrate(self, kind: str, stamp: Stamp) -> None:
        if kind == "request":
            self.queue.append(stamp)
            if self.voted_for and stamp < self.voted_for:
                send(self.voted_for[1], ["inquire", self.clock])
        elif self.voted_for:
            if kind == "relinquish":
                self.queue.append(self.voted_for)
            self.voted_for = None
        if self.queue and not self.voted_for:
            self.voted_for = min(self.queue)
            self.queue.remove(self.voted_for)
            send(self.voted_for[1], ["vote", self.clock])


serve(Node)
