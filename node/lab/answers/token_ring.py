"""Le Lann (1977): one token goes round for ever, and whoever wants the lock keeps it for a while."""
from typing import Any

from node import enter, send, serve


class Node:
    def __init__(self, me: int, nodes: int) -> None:
        self.successor = (me + 1) % nodes
        self.wanted = False
        if me == 0:
            send(self.successor, "token")

    def request(self) -> None:
        self.wanted = True

    def release(self) -> None:
        self.wanted = False
        send(self.successor, "token")

    def receive(self, sender: int, body: Any) -> None:
        if self.wanted:
            enter()
        else:
            send(self.successor, "token")


serve(Node)
