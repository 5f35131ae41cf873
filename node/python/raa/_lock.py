import functools
import inspect
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import AsyncGeneratorType, GeneratorType, TracebackType
from typing import Any, TypeVar, cast

from ._blocks import Blocks
from ._connection import Connection, Request, end, granted, note_grant
from ._errors import Deadlock, NotHeld, Timeout
from ._hold import Hold
from ._library import FOREVER, c_options, c_text, library
from ._owner import Owner, current_owner, is_whole_task, may_be_a_job
from ._waiting import Seconds, Wait, milliseconds

Function = TypeVar("Function", bound=Callable[..., Any])


def _is_generator(function: Callable[..., Any]) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


# What another decorator may return in place of a generator that has yet to run.
_LAZY = (GeneratorType, AsyncGeneratorType, AbstractContextManager, AbstractAsyncContextManager)


class Lock:
    """A named lock of the whole group, from Client.lock().

    Threads and tasks may share one, and each takes its own place in the group's order. The one that holds it
    may acquire it again, and releases as often.
    """

    def __init__(self, connection: Connection, name: str, *, timeout: Seconds | None, blocking: bool,
                 shared: bool, limit: int | None, label: str | None) -> None:
        self._connection, self._name, self._encoded_name = connection, name, c_text(name, "a lock name")
        self._timeout_ms, self._blocking = milliseconds(timeout), blocking
        self._options = c_options(shared, limit, label)
        self._holds: dict[Hold, None] = {}  # latest last
        self._blocks = Blocks(name)

    @property
    def name(self) -> str:
        return self._name

    @may_be_a_job
    def acquire(self, *, timeout: Seconds | None = None, blocking: bool | None = None) -> Hold:
        """Returns the hold, or raises; with blocking=False too. None stands for what Client.lock() got."""
        return self._acquire(current_owner(), self._timeout_for(timeout, blocking))

    def acquire_async(self, *, timeout: Seconds | None = None,
                      blocking: bool | None = None) -> Coroutine[Any, Any, Hold]:
        """As acquire(), for asyncio. Cancelling it withdraws the request, or gives back its grant."""
        return self._acquire_async(current_owner(), self._timeout_for(timeout, blocking))

    @may_be_a_job
    def try_acquire(self) -> Hold | None:
        """The hold, or None if somebody else holds or awaits the lock."""
        try:
            return self._acquire(current_owner(), 0)
        except Timeout:
            return None

    @may_be_a_job
    def release(self) -> None:
        """Undoes an acquire() of this thread or task, without waiting. Raises LockLost if it was lost."""
        hold = self._hold_of(current_owner())
        if hold is None:
            raise NotHeld(f"this thread, task or job has not acquired {self._name!r} through this Lock; to "
                          "release another's, call release() on the Hold that acquire() returned")
        hold.release()

    @may_be_a_job
    def owned(self) -> bool:
        """Whether this thread or task has a hold that can still be trusted."""
        hold = self._hold_of(current_owner())
        return hold is not None and hold.held

    @property
    def is_locked(self) -> bool:
        """owned(), by filelock's name."""
        return self.owned()

    def locked(self) -> bool:
        """Asks the group whether anybody holds the lock."""
        return self._connection.is_locked(self._encoded_name)

    def __enter__(self) -> Hold:
        owner = current_owner()
        hold = self._acquire(owner, self._timeout_for(None, None))
        try:
            return self._blocks.begin(owner, hold)
        except BaseException as interruption:
            hold._leave(interruption)
            raise

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        self._blocks.end(self._hold_of)._leave(error)

    async def __aenter__(self) -> Hold:
        hold = await self.acquire_async()
        return self._blocks.begin(current_owner(), hold)

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None,
                        traceback: TracebackType | None) -> None:
        self._blocks.end(self._hold_of)._leave(error)

    def __call__(self, function: Function) -> Function:
        """Decorates a function or a coroutine function, so that each call holds the lock."""
        if _is_generator(function):
            raise TypeError("a generator runs after its call has returned; put a `with` block inside it")
        hides_generator = _is_generator(inspect.unwrap(function))

        def locked(*arguments: Any, **keywords: Any) -> Any:
            with self:
                result = function(*arguments, **keywords)
            if inspect.iscoroutine(result) or (hides_generator and isinstance(result, _LAZY)):
                raise TypeError(f"the body of {function!r} runs after its call has returned, and so without "
                                "the lock; put a `with` block inside it")
            return result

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

    def _acquire(self, owner: Owner, timeout_ms: int) -> Hold:
        if hold := self._hold_to_reenter(owner):
            return hold._reenter()
        wait = self._new_wait(timeout_ms)
        if timeout_ms == FOREVER and not owner.sender:
            # While this call blocks, the other tasks of its event loop cannot release either.
            self._refuse_deadlock(wait.request, lambda it: owner.owns(it) or it.is_task_of_running_loop())
        try:
            self._connection.ask(wait.request, timeout_ms)
            wait.block()
            return self._keep(owner, wait.request)
        except BaseException:
            end(wait.request)
            raise

    async def _acquire_async(self, caller: Owner, timeout_ms: int) -> Hold:
        # A task that only wraps this call acts for the caller. Unless the caller awaits that task, it may go
        # on and release, or have handed the task to somebody else, who must not get into its hold.
        wrapped = is_whole_task()
        owner = caller if wrapped else current_owner()
        if (hold := self._hold_to_reenter(owner)) and (not wrapped or caller.awaits_running_task()):
            return hold._reenter()
        wait = self._new_wait(timeout_ms)
        if timeout_ms == FOREVER and not wrapped:
            self._refuse_deadlock(wait.request, owner.owns)
        try:
            self._connection.ask(wait.request, timeout_ms)
            await wait.suspend()
            return self._keep(owner, wait.request)
        except BaseException:
            end(wait.request)
            raise

    def _hold_of(self, owner: Owner) -> Hold | None:
        return next((hold for hold in reversed(self._holds.copy()) if owner.owns(hold._request.owner)), None)

    def _hold_to_reenter(self, owner: Owner) -> Hold | None:
        # A job never enters again, as whoever sent it may have handed the last job's hold on.
        hold = self._hold_of(owner) if self._holds and not owner.sender else None
        return None if hold is None or hold._inherited else hold

    def _new_wait(self, timeout_ms: int) -> Wait:
        return Wait(Request(self._connection, self._encoded_name, self._options), timeout_ms)

    def _refuse_deadlock(self, wanted: Request, would_be_stuck: Callable[[Owner], bool]) -> None:
        """Raises if the request could be granted only once one of those owners has released."""
        own = [held for held in granted(wanted.name) if (owner := held.owner) and would_be_stuck(owner)]
        if not own:
            return
        limit, stands = self._options.limit, self._connection.is_held_in_group
        slots = [held for held in own if 0 < library.raa_slot(held) <= limit]
        if (any(stands(held) for held in own if wanted.exclusive or held.exclusive)
                or (len(slots) >= limit > 0 and sum(map(stands, slots)) >= limit)):
            raise Deadlock(f"this would wait for ever for a hold of {self._name!r} that this thread or task "
                           "has itself; to enter again use the same Lock, in a task use `async with`, and "
                           "call detach() on a Hold that somebody else is to release")

    def _keep(self, owner: Owner, request: Request) -> Hold:
        holds = self._holds
        hold = Hold(self._name, request, lambda ended: holds.pop(ended, None))
        note_grant(request, owner)
        holds[hold] = None
        return hold
