import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int
from types import TracebackType
from typing import TypeVar

from ._hold import Hold
from ._library import Result, c_text, library, raise_for
from ._lock import Lock

Value = TypeVar("Value")


async def _in_thread(work: Callable[[], Value]) -> Value:
    """Cancelling the caller does not stop `work`. The loop's executor could be full of waiters for a lock."""
    thread = ThreadPoolExecutor(1)
    running = asyncio.wrap_future(thread.submit(work))
    thread.shutdown(wait=False)
    return await asyncio.shield(running)


class Once:
    """One `with` or `async with` block, from Client.once(). It gives a Hold if the job is to run, or None."""

    def __init__(self, lock: Lock, key: str) -> None:
        self._lock, self._key = lock, c_text(key, "a key")
        self._unused = [True]  # pop() is atomic
        self._hold: Hold | None = None  # while the job runs

    def __enter__(self) -> Hold | None:
        self._use()
        # There is a second round only if the hold went bad before the job could start.
        while True:
            hold = self._lock.acquire()
            try:
                if self._look_up(hold):
                    return self._hold
            except BaseException:
                hold._end()
                raise

    async def __aenter__(self) -> Hold | None:
        self._use()
        while True:
            hold = await self._lock.acquire_async()
            try:
                if await _in_thread(lambda: self._look_up(hold)):
                    return self._hold
            except BaseException:
                hold._end()
                raise

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        if self._hold is None:
            return
        try:
            result = library.raa_once_end(self._hold._request, 0 if kind is None else 1)
            # The job's own exception says more, and the job of a child of fork() is its parent's.
            if kind is None and result != Result.FORKED:
                raise_for(result)
        finally:
            self._hold._end()

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None,
                        traceback: TracebackType | None) -> None:
        if self._hold is None or kind is not None:
            return self.__exit__(kind, error, traceback)  # This waits for no answer.
        # The thread takes the hold over, so that cancelling cannot release it before the job is recorded.
        self._hold.detach()
        await _in_thread(lambda: self.__exit__(None, None, None))

    def __repr__(self) -> str:
        return f"<raa.Once {self._lock.name!r}>"

    def _use(self) -> None:
        try:
            self._unused.pop()
        except IndexError:
            raise RuntimeError("a Once is for one block; call Client.once() again for each") from None

    def _look_up(self, hold: Hold) -> bool:
        """Keeps the hold if the job is to run, or else ends it. False if it was lost first."""
        done = c_int()
        result = library.raa_once_begin(hold._request, self._key, byref(done))
        if result != Result.LOST:
            raise_for(result)
        if done or result == Result.LOST:
            hold._end()
        else:
            self._hold = hold
        return bool(result == Result.OK)
