"""A raa_client that outlives fork(), and the requests made through it."""
from collections.abc import Callable
from ctypes import byref, c_int

from ._errors import Error
from ._library import Handle, Options, Result, library, raise_for

# Requests that have not been ended. Kept here, since the collector must not release a lock that is in use.
_requests: dict[Handle, "Connection"] = {}


class Connection:
    def __init__(self, node: bytes | None, key_file: bytes | None) -> None:
        self._node, self._key_file = node, key_file
        self._closed = False
        self._client: Handle | None = self._open()

    def request(self, request: Handle, name: bytes, milliseconds: int, options: Options) -> None:
        """Fills in `request`. Call end() afterwards, even if this raises."""
        self._call(library.raa_request, name, milliseconds, byref(options), request.address)
        _requests[request] = self
        self.check_open()  # Another thread's close() may have missed it.

    def is_locked(self, name: bytes) -> bool:
        locked = c_int()
        self._call(library.raa_is_locked, name, byref(locked))
        return bool(locked)

    def close(self) -> None:
        self._closed, self._client = True, None
        for request, connection in _requests.copy().items():
            if connection is self:
                end(request)

    def check_open(self) -> None:
        if self._closed:
            raise Error("this Client is closed; make a new one")

    def _open(self) -> Handle:
        client = Handle(library.raa_close)
        raise_for(library.raa_open(self._node, self._key_file, client.address))
        return client

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        client = self._client
        self.check_open()
        result = function(client, *arguments)
        if result == Result.FORKED:
            self._client = client = self._open()
            result = function(client, *arguments)
        raise_for(result)


def end(request: Handle) -> None:
    """Withdraws or releases it. The handle is freed with its last reference."""
    _requests.pop(request, None)
    library.raa_cancel(request)


def descriptor(request: Handle) -> int:
    number = c_int()
    raise_for(library.raa_fd(request, byref(number)))
    return number.value
