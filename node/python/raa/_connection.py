"""A raa_client that outlives fork(), and the requests made through it."""
import weakref
from collections.abc import Callable
from ctypes import byref, c_int

from ._errors import Error
from ._library import Handle, Options, Result, library, raise_for
from ._owner import Owner


class Request(Handle):
    """A raa_hold, from the asking to the release."""

    def __init__(self, connection: "Connection", name: bytes, options: Options) -> None:
        super().__init__(library.raa_unlock)
        self.connection, self.name, self.options = connection, name, options
        self.owner: Owner | None = None  # once it is granted

    @property
    def exclusive(self) -> bool:
        return not (self.options.flags or self.options.limit)


# Requests that have not been ended. Kept here, since the collector must not release a lock that is in use.
_requests: set[Request] = set()
# Those of them that have been granted, by name.
_granted: dict[bytes, set[Request]] = {}


class Connection:
    def __init__(self, node: bytes | None, key_file: bytes | None, lease_ms: int) -> None:
        self._node, self._key_file, self._lease_ms = node, key_file, lease_ms
        self._watches: set[weakref.ref[Handle]] = set()  # weak, so that a watch ends when it is dropped
        self._closed = False
        self._client: Handle | None = self._open()

    def ask(self, request: Request, milliseconds: int) -> None:
        """Fills in `request`. Call end() afterwards, even if this raises."""
        self.call(library.raa_request, request.name, milliseconds, byref(request.options), request.address)
        _requests.add(request)
        self.check_open()  # Another thread's close() may have missed it.

    def open_watch(self, name: bytes) -> Handle:
        watch = Handle(library.raa_watch_close)
        self.call(library.raa_watch_open, name, watch.address)
        self._watches.add(weakref.ref(watch, self._watches.discard))
        self.check_open()  # Another thread's close() may have missed it.
        return watch

    def is_locked(self, name: bytes) -> bool:
        locked = c_int()
        self.call(library.raa_is_locked, name, byref(locked))
        return bool(locked)

    def is_held_in_group(self, request: Request) -> bool:
        same = c_int()
        self.call(library.raa_same_group, request, byref(same))
        return bool(same)

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        client = self._client
        self.check_open()
        result = function(client, *arguments)
        if result == Result.FORKED:
            self._client = client = self._open()
            result = function(client, *arguments)
        raise_for(result)

    def close(self) -> None:
        self._closed, self._client = True, None
        for watch in self._watches.copy():
            library.raa_watch_cancel(watch())
        # Waits end first, or one could be granted the lock that a hold has just given up.
        for request in sorted(_requests.copy(), key=lambda it: it.owner is not None):
            if request.connection is self:
                end(request)

    @property
    def closed(self) -> bool:
        return self._closed

    def check_open(self) -> None:
        if self._closed:
            raise Error("this Client is closed; make a new one")

    def _open(self) -> Handle:
        client = Handle(library.raa_close)
        raise_for(library.raa_open_with_lease(self._node, self._key_file, self._lease_ms, client.address))
        return client


def note_grant(request: Request, owner: Owner) -> None:
    request.owner = owner
    _granted.setdefault(request.name, set()).add(request)


def granted(name: bytes) -> list[Request]:
    """Through any Client of this process."""
    return list(_granted.get(name, ()))


def end(request: Request) -> None:
    """Withdraws or releases it. The handle is freed with its last reference."""
    _requests.discard(request)
    if namesakes := _granted.get(request.name):
        namesakes.discard(request)
        if not namesakes:
            _granted.pop(request.name, None)
    library.raa_cancel(request)


def descriptor(request: Handle) -> int:
    number = c_int()
    raise_for(library.raa_fd(request, byref(number)))
    return number.value
