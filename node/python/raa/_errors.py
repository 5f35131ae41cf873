"""A wrong argument is a ValueError or a TypeError instead."""


class Error(Exception):
    """The base of this package's exceptions."""


class Timeout(Error, TimeoutError):
    """The time ran out, or a try failed, while somebody else held or awaited the lock."""


class Unavailable(Error, ConnectionError):
    """There is no node, or it cannot reach its group, or it is at one of its limits."""


class NoAnswer(Unavailable, TimeoutError):
    """The time ran out before the group could say whether the lock is free."""


class Denied(Error, PermissionError):
    """This user or key may not do that."""


class LockLost(Error):
    """The hold can no longer be trusted, and somebody else may have the lock."""


class NotHeld(Error, RuntimeError):
    """There was nothing to release."""


class Deadlock(Error, RuntimeError):
    """A thread or task would wait for ever for a hold that it has itself."""
