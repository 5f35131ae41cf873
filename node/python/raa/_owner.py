"""Who is asking. A hold belongs to one thread, one task or one job of an executor, and to no other."""
import asyncio
import sys
import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Owner:
    def __init__(self, runner: object) -> None:
        self.runner = weakref.ref(runner)
        self.sender: Owner | None = None  # of a job that is one of a Lock's own methods

    def owns(self, holder: "Owner | None") -> bool:
        """What a job has acquired belongs to all its sender's jobs, and to the sender if that is a task."""
        if holder is None or holder.sender is None:
            return holder is self
        return holder.sender is (self if isinstance(self.runner(), asyncio.Task) else self.sender)

    def is_task_of_running_loop(self) -> bool:
        task = self.runner()
        loop = asyncio._get_running_loop()
        return isinstance(task, asyncio.Task) and not task.done() and task.get_loop() is loop


# A new task inherits its parent's context, and jobs share threads, with or without a context of their own.
# So neither the context nor the thread alone tells callers apart.
_owner: ContextVar[Owner] = ContextVar("raa owner")


def current_owner() -> Owner:
    loop = asyncio._get_running_loop()
    runner = (asyncio.current_task(loop) if loop else None) or _job_or_thread()
    owner = _owner.get(None)
    if owner is None or owner.runner() is not runner:
        owner = Owner(runner)
        _owner.set(owner)
    return owner


class Caller:
    """Who has called a coroutine function. wait_for(), shield() and gather() run it in a task of its own."""

    def __init__(self) -> None:
        self._owner, self._fresh = current_owner(), True
        # A task that the caller makes at once has begun by then.
        if loop := asyncio._get_running_loop():
            loop.call_soon(loop.call_soon, setattr, self, "_fresh", False)

    def served_by_this_task(self) -> Owner | None:
        """Whose the hold is, if the running task has only asyncio's code around the coroutine that asks."""
        task = asyncio.current_task()
        outermost = getattr(task.get_coro(), "cr_frame", None) if task else None
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame is not outermost:
            frame = frame.f_back
            if frame is None or not frame.f_globals.get("__name__", "").startswith("asyncio."):
                return None
        if self._fresh:
            return self._owner
        # A later task may be that of somebody to whom the coroutine was handed, so it counts as a job.
        job = current_owner()
        job.sender = self._owner
        return job


class may_be_a_job(Generic[Parameters, Result]):
    """Decorates a method that may be given to an executor, as in `asyncio.to_thread(lock.acquire)`.

    The job cannot see who submitted it, so we note who wrote `lock.acquire`. That counts for one call only,
    as a bound method that is kept could be submitted by anybody.
    """

    def __init__(self, method: Callable[Concatenate[Any, Parameters], Result]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __get__(self, instance: object, kind: type | None = None) -> Callable[Parameters, Result]:
        if instance is None:
            return self._method  # type: ignore[return-value]  # as for any method, `self` then comes first
        senders = [current_owner()]

        def method(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            sender = senders.pop() if senders else None
            calling = sys._getframe().f_back
            if calling is not None and calling.f_globals.get("__name__") == "concurrent.futures.thread":
                current_owner().sender = sender
            return self._method(instance, *arguments, **keywords)

        return method


def _job_or_thread() -> object:
    """concurrent.futures has no call that tells one job of a thread from the next."""
    thread = threading.current_thread()
    frame = None if thread is threading.main_thread() else sys._getframe(1)
    while frame is not None and frame.f_code.co_qualname != "_WorkItem.run":
        frame = frame.f_back
    return thread if frame is None else frame.f_locals["self"]
