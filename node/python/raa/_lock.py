import functools
import inspect
import operator
from collections.abc import Callable
from types import TracebackType
from typing import Any, NamedTuple, TypeVar, cast

from ._connection import Connection, end
from ._errors import Deadlock, NotHeld, Timeout
from ._hold import Hold
from ._library import FOREVER, SHARED, Options, c_text
from ._owner import Owner, current_owner
from ._waiting import Seconds, Wait, milliseconds

Function = TypeVar("Function", bound=Callable[..., Any])


class _Block(NamedTuple):
    """A `with` block that has been entered."""
    lock: "Lock"
    owner: Owner
    hold: Hold


# By owner, innermost last.
_blocks: dict[Owner, list[_Block]] = {}


class Lock:
    """A named lock of the whole group, from Client.lock().

    Threads and tasks may share one, and each takes its own place in the group's order. The one that holds it
    may acquire it again, and releases as often.
    """

    def __init__(self, connection: Connection, name: str, *, timeout: Seconds | None, blocking: bool,
                 shared: bool, limit: int | None, label: str | None) -> None:
        self._connection, self._name, self._encoded_name = connection, name, c_text(name, "a lock name")
        self._timeout_ms, self._blocking = milliseconds(timeout), blocking
        self._exclusive = not shared and limit is None
        self._options = Options(SHARED if shared else 0, 0, c_text("" if label is None else label, "a label"))
        if limit is not None:
            # The library refuses -1. It would take 0 for no limit, and ctypes would wrap a huge one.
            self._options.limit = limit if 0 < operator.index(limit) < 2 ** 31 else -1
        self._holds: dict[Owner, Hold] = {}

    @property
    def name(self) -> str:
        return self._name

    def acquire(self, *, timeout: Seconds | None = None, blocking: bool | None = None) -> Hold:
        """Returns the hold, or raises; with blocking=False too. None stands for what Client.lock() got."""
        owner, timeout_ms = current_owner(), self._timeout_for(timeout, blocking)
        if hold := self._held_by(owner):
            return hold._reenter()
        wait = Wait(timeout_ms)
        try:
            self._ask(owner, wait, timeout_ms)
            wait.block()
            return self._keep(owner, wait)
        except BaseException:
            end(wait.request)
            raise

    async def acquire_async(self, *, timeout: Seconds | None = None, blocking: bool | None = None) -> Hold:
        """As acquire(), for asyncio. Cancelling it withdraws the request, or gives back its grant."""
        owner, timeout_ms = current_owner(), self._timeout_for(timeout, blocking)
        if hold := self._held_by(owner):
            return hold._reenter()
        wait = Wait(timeout_ms)
        try:
            self._ask(owner, wait, timeout_ms)
            await wait.suspend()
            return self._keep(owner, wait)
        except BaseException:
            end(wait.request)
            raise

    def try_acquire(self) -> Hold | None:
        """The hold, or None if somebody else holds or awaits the lock."""
        try:
            return self.acquire(blocking=False)
        except Timeout:
            return None

    def release(self) -> None:
        """Undoes an acquire() of this thread or task, without waiting. Raises LockLost if it was lost."""
        hold = self._own()
        if hold is None:
            raise NotHeld(f"this thread or task has not acquired {self._name!r} through this Lock; to "
                          "release another's, call release() on the Hold that acquire() returned")
        hold.release()

    def owned(self) -> bool:
        """Whether this thread or task has a hold that can still be trusted."""
        hold = self._own()
        return hold is not None and hold.held

    @property
    def is_locked(self) -> bool:
        """owned(), by filelock's name."""
        return self.owned()

    def locked(self) -> bool:
        """Asks the group whether anybody holds the lock."""
        return self._connection.is_locked(self._encoded_name)

    def __enter__(self) -> Hold:
        hold = self.acquire()
        try:
            return self._begin_block(hold)
        except BaseException as interruption:
            hold._leave(interruption)
            raise

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        self._end_block()._leave(error)

    async def __aenter__(self) -> Hold:
        return self._begin_block(await self.acquire_async())

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None,
                        traceback: TracebackType | None) -> None:
        self._end_block()._leave(error)

    def __call__(self, function: Function) -> Function:
        """Decorates a function or a coroutine function, so that each call holds the lock."""
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator runs after its call has returned; put a `with` block inside it")

        def locked(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        async def locked_async(*arguments: Any, **keywords: Any) -> Any:
            async with self:
                return await function(*arguments, **keywords)

        wrapper: Callable[..., Any] = locked_async if inspect.iscoroutinefunction(function) else locked
        return cast(Function, functools.wraps(function)(wrapper))

    def __repr__(self) -> str:
        return f"<raa.Lock {self._name!r}>"

    def _timeout_for(self, timeout: Seconds | None, blocking: bool | None) -> int:
        if blocking is None:
            blocking = self._blocking or timeout is not None
        if not blocking:
            return 0
        return self._timeout_ms if timeout is None else milliseconds(timeout)

    def _held_by(self, owner: Owner) -> Hold | None:
        hold = self._holds.get(owner)
        return None if hold is None or hold._inherited else hold

    def _own(self) -> Hold | None:
        if hold := self._holds.get(current_owner()):
            return hold
        # asyncio.wait_for(lock.acquire_async(), ...) acquires in a task of its own.
        holds = list(self._holds.copy().items())
        return holds[0][1] if len(holds) == 1 and holds[0][0].is_ended_task else None

    def _ask(self, owner: Owner, wait: Wait, timeout_ms: int) -> None:
        if timeout_ms == FOREVER and any(map(self._waits_for, _blocks.get(owner, ()))):
            raise Deadlock(f"this thread or task is inside a `with` block for {self._name!r}; "
                           "to enter it again, use the same Lock object")
        self._connection.request(wait.request, self._encoded_name, timeout_ms, self._options)

    def _waits_for(self, block: _Block) -> bool:
        other = block.lock
        same = other._connection is self._connection and other._name == self._name
        return same and (self._exclusive or other._exclusive) and block.hold.held

    def _keep(self, owner: Owner, wait: Wait) -> Hold:
        holds = self._holds

        def forget(hold: Hold) -> None:
            if holds.get(owner) is hold:
                holds.pop(owner, None)

        holds[owner] = hold = Hold(self._name, wait.request, forget)
        return hold

    def _begin_block(self, hold: Hold) -> Hold:
        owner = current_owner()
        _blocks.setdefault(owner, []).append(_Block(self, owner, hold))
        return hold

    def _end_block(self) -> Hold:
        found = [block for block in _blocks.get(current_owner(), ()) if block.lock is self]
        if not found:
            # A generator may be resumed by another thread or task than the one that entered its block.
            found = [block for stack in _blocks.copy().values() for block in stack if block.lock is self]
            if len({block.hold for block in found}) != 1:
                raise NotHeld(f"cannot tell which hold of {self._name!r} this block has; a block that ends "
                              "in another thread or task needs its own Client.lock()")
        block = found[-1]
        _blocks[block.owner].remove(block)
        if not _blocks[block.owner]:
            del _blocks[block.owner]
        return block.hold
