"""Which hold the end of a `with` block is to release, when threads and tasks share a Lock."""
import contextlib
import sys
from collections.abc import Callable
from typing import NamedTuple

from ._errors import NotHeld
from ._hold import Hold
from ._owner import Owner, current_owner


class _Block(NamedTuple):
    place: object
    owner: Owner
    hold: Hold


def _place() -> object:
    """The frame that has the `with` statement, or the ExitStack that stands in for one."""
    frame = sys._getframe(2).f_back
    if frame is not None and frame.f_globals is vars(contextlib):
        return frame.f_locals.get("self", frame)
    # An executor or an event loop calls from one place for everybody.
    is_runner = frame is None or frame.f_globals.get("__name__", "").startswith(("asyncio.", "concurrent."))
    return object() if is_runner else frame


class Blocks:
    """Those of one Lock that are open. Call this directly from __enter__, __exit__ and their like."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._blocks: list[_Block] = []  # innermost last

    def begin(self, owner: Owner, hold: Hold) -> Hold:
        self._blocks.append(_Block(_place(), owner, hold))
        return hold.__enter__()

    def end(self, hold_of: Callable[[Owner], Hold | None]) -> Hold:
        # The place comes first, as a generator may be resumed by another thread or task than began it.
        place, blocks = _place(), self._blocks.copy()
        found = [block for block in blocks if block.place is place]
        if not found:
            owner = current_owner()
            found = [block for block in blocks if block.owner is owner]
            # ExitStack.push(lock) ends a block that began with acquire().
            if not found and (own := hold_of(owner)):
                return own
        if not found and len({block.hold for block in blocks}) != 1:
            raise NotHeld(f"cannot tell which hold of {self._name!r} this block has; a block that ends "
                          "in another thread or task needs its own Client.lock()")
        block = (found or blocks)[-1]
        self._blocks.remove(block)
        return block.hold
