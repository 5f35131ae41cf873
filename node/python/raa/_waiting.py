"""Waiting for a request's answer, in Python's own poll, where signals and cancellations are delivered."""
import asyncio
import math
import selectors
import time
from datetime import timedelta

from ._connection import Request, descriptor
from ._errors import Error, NoAnswer
from ._library import FOREVER, Result, last_error, library, raise_for

Seconds = float | timedelta


def milliseconds(timeout: Seconds | None) -> int:
    if timeout is None or timeout == -1:
        return FOREVER
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    if not isinstance(seconds, (int, float)):
        raise TypeError(f"a timeout is a number of seconds or a timedelta, not {type(timeout).__name__}")
    if not seconds >= 0:
        raise ValueError(f"a timeout is 0 or more seconds, or None or -1 for no limit, not {timeout}")
    return FOREVER if seconds == math.inf else math.ceil(min(seconds * 1000, 2 ** 62))


class Wait:
    """Make it before the request is sent."""

    def __init__(self, request: Request, timeout_ms: int) -> None:
        self.request = request
        self._until = time.monotonic() + timeout_ms / 1000 if timeout_ms > 0 else math.inf

    def block(self) -> None:
        try:
            # eventlet and gevent put one here that lets their other threads run.
            with selectors.DefaultSelector() as selector:
                selector.register(descriptor(self.request), selectors.EVENT_READ)
                while not self._granted():
                    selector.select()
        finally:
            library.raa_close_fd(self.request)

    async def suspend(self) -> None:
        loop, news, number = asyncio.get_running_loop(), asyncio.Event(), descriptor(self.request)
        loop.add_reader(number, news.set)
        try:
            while not self._granted():
                await news.wait()
                news.clear()
        finally:
            loop.remove_reader(number)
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
