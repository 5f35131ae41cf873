import os
from ctypes import byref, c_int

from ._connection import Connection
from ._library import Result, c_text, library, raise_for
from ._status import Answer, Status
from ._waiting import block_for, suspend_for


class _Ended(Exception):
    pass


class Watch:
    """The holders of a lock, for `for` or `async for`: now, and after each change of them or of `complete`.

    It goes on through a restart of its node or a move to another. While it has no node, its Status is empty
    and not `complete`. A reader that falls 64 behind is given the latest Status, with `skipped`.
    """

    def __init__(self, connection: Connection, name: str) -> None:
        self._name, self._watch = name, connection.open_watch(c_text(name, "a lock name"))

    def close(self) -> None:
        """Ends the watch and its loop, from any thread or a signal handler."""
        library.raa_watch_cancel(self._watch)

    def __iter__(self) -> "Watch":
        return self

    def __next__(self) -> Status:
        try:
            return block_for(self._take, self._descriptor())
        except _Ended:
            raise StopIteration from None

    def __aiter__(self) -> "Watch":
        return self

    async def __anext__(self) -> Status:
        # With a descriptor of its own, this task cannot displace another that waits for the same watch.
        number = os.dup(self._descriptor())
        try:
            return await suspend_for(self._take, number)
        except _Ended:
            raise StopAsyncIteration from None
        finally:
            os.close(number)

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Watch":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<raa.Watch {self._name!r}>"

    def _descriptor(self) -> int:
        number = c_int()
        raise_for(library.raa_watch_fd(self._watch, byref(number)))
        return number.value

    def _take(self) -> Status | None:
        answer = Answer()
        result = library.raa_watch_next(self._watch, 0, answer.address)
        if result == Result.PENDING:
            return None
        if result == Result.CANCELLED:
            raise _Ended
        raise_for(result)
        return answer.read()
