"""Who is asking: what makes a Lock re-entrant for one thread or task, and for no other."""
import asyncio
import threading
from contextvars import ContextVar


class Owner:
    def __init__(self, runner: object) -> None:
        self.runner = runner

    @property
    def is_ended_task(self) -> bool:
        return isinstance(self.runner, asyncio.Task) and self.runner.done()


# A new task inherits its parent's context, and the jobs of asyncio.to_thread share threads. So neither the
# context nor the thread alone tells callers apart.
_owner: ContextVar[Owner] = ContextVar("raa owner")


def current_owner() -> Owner:
    try:
        runner: object = asyncio.current_task() or threading.current_thread()
    except RuntimeError:  # no event loop runs here
        runner = threading.current_thread()
    owner = _owner.get(None)
    if owner is None or owner.runner is not runner:
        owner = Owner(runner)
        _owner.set(owner)
    return owner
