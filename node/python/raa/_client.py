import os

from . import _durable
from ._connection import Connection
from ._durable import DurableHold
from ._library import c_options, c_text
from ._lock import Lock
from ._once import Once
from ._status import Status, inspect
from ._waiting import Seconds, milliseconds, span_ms
from ._watch import Watch


class Client:
    """One connection to the group. Threads and tasks share it, and a child of fork() connects anew by itself.

    `node` is a port, a socket's path, or "HOST:PORT,..." for remote nodes, which need `key_file`. They
    default to $RAA_NODE, or else port 1234, and to $RAA_KEY_FILE. With a shorter `lease` than the group's,
    the locks of a dead client move on sooner, and a shorter pause loses them.
    """

    def __init__(self, node: str | int | os.PathLike[str] | None = None,
                 key_file: str | os.PathLike[str] | None = None, *, lease: Seconds | None = None) -> None:
        # Absolute, as a daemon changes its directory before it connects anew.
        if isinstance(node, os.PathLike):
            node = os.path.abspath(node)
        self._node = str(node) if isinstance(node, int) else node
        self._connection = Connection(None if self._node is None else c_text(self._node, "a node"),
                                      c_text(os.path.abspath(key_file), "a key file") if key_file else None,
                                      span_ms(lease, "a lease", "the group's"))

    def lock(self, name: str, *, timeout: Seconds | None = None, blocking: bool = True, shared: bool = False,
             limit: int | None = None, label: str | None = None) -> Lock:
        """A Lock, which is not yet acquired.

        `timeout` bounds the wait, not the hold, and blocking=False makes it a try. `shared` lets other shared
        holders in, and `limit` at most so many holders. `raa status` shows `label`.
        """
        return Lock(self._connection, name, timeout=timeout, blocking=blocking, shared=shared, limit=limit,
                    label=label)

    def once(self, name: str, key: str, *, timeout: Seconds | None = None, label: str | None = None) -> Once:
        """As `raa once --key`. The block is always entered, and gets None if the key is recorded as done.

            with client.once("migrate", version) as hold:
                if hold:
                    migrate()

        If the block ends with no exception and the lock is still held, the key is recorded before the lock
        moves on. Otherwise the next caller runs the job. `timeout` and `label` are as for lock().
        """
        return Once(self.lock(name, timeout=timeout, label=label), key)

    def status(self, name: str) -> Status:
        """Asks who holds the lock and who waits. Raises Unavailable if it finds no holder but is not sure."""
        return inspect(self._connection, c_text(name, "a lock name"))

    def watch(self, name: str) -> Watch:
        """An iterator of the lock's holders, now and after each change."""
        return Watch(self._connection, name)

    def acquire(self, name: str, *, ttl: Seconds | None, owner: str | None = None,
                timeout: Seconds | None = None, shared: bool = False, limit: int | None = None,
                label: str | None = None) -> DurableHold:
        """Takes a hold that outlives this process, until it is released or `ttl` has passed; None is never.

        If this user's `owner` has the hold already, it is renewed, and keeps the longer TTL. The other
        arguments are as for lock().
        """
        return _durable.acquire(self._connection, name, owner, ttl, milliseconds(timeout),
                                c_options(shared, limit, label))

    def renew(self, name: str, *, token: int | None = None, owner: str | None = None) -> DurableHold:
        """Starts a durable hold's TTL again. Raises LockLost if the hold is gone or broken."""
        return _durable.renew(self._connection, name, token, owner)

    def release(self, name: str, *, token: int | None = None, owner: str | None = None) -> bool:
        """Ends a durable hold, and returns False if it was gone already."""
        return _durable.release(self._connection, name, token, owner)

    def close(self) -> None:
        """Releases every Lock of this Client and ends its waits and watches, those of other threads too."""
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"raa.Client({self._node!r})"
