from collections.abc import Callable
from types import TracebackType

from ._connection import Request, descriptor, end
from ._errors import Deadlock, LockLost, NotHeld
from ._library import Result, last_error, library
from ._status import inspect


class Hold:
    """One grant of a lock. Any thread may use it, and release it."""

    def __init__(self, name: str, request: Request, on_release: Callable[["Hold"], None]) -> None:
        self._name, self._request, self._on_release = name, request, on_release
        self._token: int = library.raa_token(request)
        self._slot: int = library.raa_slot(request)
        # An item for each acquire(), which is true if the end of a block will undo that. Unlike a number, a
        # list is changed atomically, with no mutex that fork() or a signal handler could find locked.
        self._entries = [False]

    @property
    def name(self) -> str:
        return self._name

    @property
    def token(self) -> int:
        """The fencing token. It stays the same after a loss or a release."""
        return self._token

    @property
    def slot(self) -> int | None:
        """With `limit`, a number from 1 to the limit that no other holder has."""
        return self._slot or None

    @property
    def held(self) -> bool:
        """Whether the hold can still be trusted. Once false it stays so: stop working, and release."""
        return bool(library.raa_check(self._request) == Result.OK)

    def check(self) -> None:
        """Raises LockLost, with the reason, unless `held`."""
        result = library.raa_check(self._request)
        if result == Result.CANCELLED:
            why = "its Client was closed" if self._entries else "it was released"
            raise LockLost(f"the lock {self._name!r} (token {self._token}) is no longer held: {why}")
        if result == Result.FORKED:
            raise LockLost(f"the lock {self._name!r} is the parent's; acquire it again after fork()")
        if result != Result.OK:
            raise LockLost(last_error())

    def awaited(self) -> bool:
        """Asks the group whether somebody waits for the lock. It cannot see a waiter at a silent member."""
        self.check()
        return bool(inspect(self._request.connection, self._request.name).waiters)

    def fileno(self) -> int:
        """A descriptor that turns readable when `held` turns false. It is closed when this object is gone."""
        return descriptor(self._request)

    def release(self) -> None:
        """Undoes one acquire(). Raises LockLost afterwards if the hold had been lost."""
        if not self._entries:
            raise NotHeld(f"the lock {self._name!r} is already released; release once for each acquire")
        self._leave(None)

    def detach(self) -> "Hold":
        """Makes it nobody's, to be handed on. Whoever acquired it may then wait for the lock again."""
        if len(self._entries) > 1:
            if not self._entries[-1]:
                self._leave(None)
            raise Deadlock(f"its owner had {self._name!r} already, and is still inside, so it cannot hand "
                           "this hold on; release first")
        self._request.owner = None
        return self

    def __enter__(self) -> "Hold":
        if self._entries:
            self._entries[-1:] = [True]
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        self._leave(error)

    async def __aenter__(self) -> "Hold":
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None,
                        traceback: TracebackType | None) -> None:
        self._leave(error)

    def __repr__(self) -> str:
        return f"<raa.Hold {self._name!r} token={self._token} held={self.held}>"

    @property
    def _inherited(self) -> bool:
        return bool(library.raa_check(self._request) == Result.FORKED)

    def _reenter(self) -> "Hold":
        self.check()
        self._entries.append(False)
        return self

    def _leave(self, error: BaseException | None) -> None:
        if not self._entries:
            return
        try:
            # A cancellation, Ctrl-C or exit must go on as what it is.
            may_raise = error is None or isinstance(error, Exception) and not isinstance(error, LockLost)
            if may_raise and not self._inherited:
                self.check()
        finally:
            del self._entries[-1:]
            if not self._entries:
                self._end()

    def _end(self) -> None:
        self._entries.clear()
        end(self._request)
        self._on_release(self)
