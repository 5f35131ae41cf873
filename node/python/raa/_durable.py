"""Durable holds, which outlive this process."""
import contextlib
import operator
from concurrent.futures import ThreadPoolExecutor, wait
from ctypes import byref, c_int
from dataclasses import dataclass

from ._connection import Connection
from ._errors import Error, LockLost
from ._library import FOREVER, Durable, Options, c_text, library
from ._waiting import Seconds, span_ms


@dataclass(frozen=True)
class DurableHold:
    """Rely on it for `valid_for` seconds from the return of the call; None if it never expires."""

    name: str
    token: int
    slot: int | None
    valid_for: float | None


def _hold_of(name: str, hold: Durable) -> DurableHold:
    return DurableHold(name, hold.token, hold.slot or None,
                       None if hold.valid_for_ms == FOREVER else hold.valid_for_ms / 1000)


def _c_owner(owner: str | None) -> bytes | None:
    return None if owner is None else c_text(owner, "an owner")


def _c_token(token: int | None) -> int:
    return 0 if token is None else operator.index(token)


def acquire(connection: Connection, name: str, owner: str | None, ttl: Seconds | None, timeout_ms: int,
            options: Options) -> DurableHold:
    ttl_ms = span_ms(ttl, "a TTL", "never")
    hold, cancel = Durable(), c_int()
    # The C call waits on a thread of its own, because only Python's own wait here can be ended by Ctrl-C.
    with ThreadPoolExecutor(1) as thread:
        try:
            call = thread.submit(connection.call, library.raa_acquire, c_text(name, "a lock name"),
                                 _c_owner(owner), ttl_ms, timeout_ms, byref(options), byref(cancel),
                                 byref(hold))
            while not wait([call], 0.1).done:
                cancel.value = connection.closed
        except BaseException:
            cancel.value = 1
            thread.shutdown()
            # The caller will never learn the token, and has no owner by which to find the hold.
            if hold.token and owner is None:
                with contextlib.suppress(Error):
                    release(connection, name, hold.token, None)
            raise
    call.result()
    return _hold_of(name, hold)


def renew(connection: Connection, name: str, token: int | None, owner: str | None) -> DurableHold:
    hold = Durable()
    connection.call(library.raa_renew, c_text(name, "a lock name"), _c_token(token), _c_owner(owner),
                    byref(hold))
    return _hold_of(name, hold)


def release(connection: Connection, name: str, token: int | None, owner: str | None) -> bool:
    try:
        connection.call(library.raa_release, c_text(name, "a lock name"), _c_token(token), _c_owner(owner))
    except LockLost:
        return False
    return True
