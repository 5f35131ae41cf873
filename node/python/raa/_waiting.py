"""Waiting for the library's news, in Python's own poll, where signals and cancellations are delivered."""
import asyncio
import math
import selectors
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from ._connection import Request, descriptor
from ._errors import Error, NoAnswer
from ._library import FOREVER, Result, last_error, library, raise_for

Seconds = float | timedelta
News = TypeVar("News")


def milliseconds(timeout: Seconds | None) -> int:
    if timeout is None or timeout == -1:
        return FOREVER
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    if not isinstance(seconds, (int, float)):
        raise TypeError(f"a timeout is a number of seconds or a timedelta, not {type(timeout).__name__}")
    if not seconds >= 0:
        raise ValueError(f"a timeout is 0 or more seconds, or None or -1 for no limit, not {timeout}")
    return FOREVER if seconds == math.inf else math.ceil(min(seconds * 1000, 2 ** 62))


def span_ms(span: Seconds | None, what: str, none_means: str) -> int:
    """Unlike a timeout, a TTL or a lease cannot be 0 or -1."""
    seconds = span.total_seconds() if isinstance(span, timedelta) else span
    if not isinstance(seconds, (int, float, type(None))):
        raise TypeError(f"{what} is a number of seconds, a timedelta, or None for {none_means}, not {span!r}")
    if seconds is not None and not seconds > 0:
        raise ValueError(f"{what} is above 0, or None for {none_means}, not {span}")
    return milliseconds(seconds)


def block_for(look: Callable[[], News | None], number: int) -> News:
    """Returns the first true result of `look`, and sleeps in between until that descriptor is readable."""
    # eventlet and gevent put one here that lets their other threads run.
    with selectors.DefaultSelector() as selector:
        selector.register(number, selectors.EVENT_READ)
        while not (news := look()):
            selector.select()
        return news


async def suspend_for(look: Callable[[], News | None], number: int) -> News:
    """As block_for(), for asyncio. Only one task at a time can wait for a descriptor."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(number, readable.set)
    try:
        while not (news := look()):
            await readable.wait()
            readable.clear()
        return news
    finally:
        loop.remove_reader(number)


class Wait:
    """Make it before the request is sent."""

    def __init__(self, request: Request, timeout_ms: int) -> None:
        self.request = request
        self._until = time.monotonic() + timeout_ms / 1000 if timeout_ms > 0 else math.inf

    def block(self) -> None:
        try:
            block_for(self._granted, descriptor(self.request))
        finally:
            library.raa_close_fd(self.request)

    async def suspend(self) -> None:
        try:
            await suspend_for(self._granted, descriptor(self.request))
        finally:
            library.raa_close_fd(self.request)

    def _granted(self) -> bool:
        result = library.raa_check(self.request)
        if result == Result.PENDING:
            return False
        if result == Result.CANCELLED:
            raise Error("the Client was closed during the wait")
        if result == Result.UNAVAILABLE and time.monotonic() >= self._until:
            raise NoAnswer(last_error())
        raise_for(result)
        return True
