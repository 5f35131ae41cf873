"""Who is asking. A hold belongs to one thread, one task or one job of an executor, and to no other."""
import asyncio
import gc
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
        task = (self.sender or self).runner()
        loop = asyncio._get_running_loop()
        return isinstance(task, asyncio.Task) and not task.done() and task.get_loop() is loop

    def awaits_running_task(self) -> bool:
        """Whether this is a task that awaits it, directly or through wait_for(), shield() or gather().

        Those wait for a future that a callback of the task completes. asyncio has no public call for this,
        so the answer is no if it changes.
        """
        task, awaited = asyncio.current_task(), getattr(self.runner(), "_fut_waiter", None)
        known: list[object] = [task]
        for callback, _ in getattr(task, "_callbacks", None) or ():
            known += getattr(callback, "args", ())
            known += gc.get_referents(*getattr(callback, "__closure__", None) or ())
        return awaited is not None and any(each is awaited for each in known)


_of_task: "weakref.WeakKeyDictionary[asyncio.Task[Any], Owner]" = weakref.WeakKeyDictionary()
# Jobs and green threads share threads, and a context may be inherited. So neither alone tells callers apart.
_of_context: ContextVar[Owner] = ContextVar("raa owner")


def current_owner() -> Owner:
    loop = asyncio._get_running_loop()
    if loop and (task := asyncio.current_task(loop)):
        return _of_task.get(task) or _of_task.setdefault(task, Owner(task))
    runner, owner = _job_or_thread(), _of_context.get(None)
    if owner is None or owner.runner() is not runner:
        owner = Owner(runner)
        _of_context.set(owner)
    return owner


def is_whole_task() -> bool:
    """Whether the running task has only asyncio's own code around the coroutine that asks."""
    task = asyncio.current_task()
    outermost = getattr(task.get_coro(), "cr_frame", None) if task else None
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame is not outermost:
        frame = frame.f_back
        if frame is None or not frame.f_globals.get("__name__", "").startswith("asyncio."):
            return False
    return True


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
