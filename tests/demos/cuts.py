"""Cuts through a run's events: at a logical time, and at a time of day by clocks that disagree."""
from dataclasses import dataclass
from typing import Any, Callable

Event = dict[str, Any]  # a line of raa-monitor --json


@dataclass
class Cut:
    last: dict[str, Event]  # of each node
    holders: list[str]
    in_flight: int
    orphans: list[tuple[Event, Event]]  # the send and the receipt of what was received but not sent

    @property
    def consistent(self) -> bool:
        return not self.orphans


class Run:
    def __init__(self, events: list[Event]) -> None:
        self.events = [event for event in events if "lamport" in event]
        receipts = {(event["peer"], event["incarnation"], event["number"]): event
                    for event in self.events if event["event"] == "receive"}
        self._messages = [(event, receipts.get((event["incarnation"], event["peer"], event["number"])))
                          for event in self.events if event["event"] == "send"]

    def cut(self, before: Callable[[Event], bool]) -> Cut:
        past = [event for event in self.events if before(event)]
        inside = {event["node"]: event["event"] == "enter" for event in past
                  if event["event"] in ("enter", "exit")}
        return Cut({event["node"]: event for event in past},
                   sorted(node for node, holds in inside.items() if holds),
                   sum(before(send) and not (receipt and before(receipt))
                       for send, receipt in self._messages),
                   [(send, receipt) for send, receipt in self._messages
                    if receipt and before(receipt) and not before(send)])

    def at_logical_time(self, time: int) -> Cut:
        return self.cut(lambda event: bool(event["lamport"] < time))

    def at_wall_time(self, time_us: float, ahead_us: dict[str, float]) -> Cut:
        """Each node stops when its own clock, which is that far ahead of the true one, shows the time."""
        return self.cut(lambda event: bool(event["time_us"] + ahead_us[event["node"]] < time_us))
