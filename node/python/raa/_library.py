"""<raa/client.h>, through ctypes, which lets other threads run during every call."""
import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_uint, c_void_p
from enum import IntEnum
from functools import partial
from operator import attrgetter, index

from ._errors import Denied, Error, LockLost, Timeout, Unavailable

FOREVER = -1
SHARED = 1


class Result(IntEnum):
    OK = 0
    PENDING = 1
    BUSY = 2
    LOST = 3
    CANCELLED = 4
    UNAVAILABLE = 5
    DENIED = 6
    INVALID = 7
    FORKED = 8
    SYSTEM = 9


class Options(ctypes.Structure):
    _fields_ = [("flags", c_uint), ("limit", c_int), ("label", c_char_p)]


class Durable(ctypes.Structure):
    _fields_ = [("token", c_int64), ("valid_for_ms", c_int64), ("slot", c_int)]


class CClaim(ctypes.Structure):
    _fields_ = [("next", c_void_p), ("token", c_int64), ("age_ms", c_int64), ("label", c_char_p),
                ("owner", c_char_p), ("host", c_char_p), ("user", c_char_p), ("pid", c_int),
                ("shared", c_int), ("slot", c_int)]


class CStatus(ctypes.Structure):
    _fields_ = [("holders", c_void_p), ("waiters", c_void_p), ("omitted", c_int64), ("complete", c_int),
                ("skipped", c_int)]


class Handle:
    """Owns what the library has made. A call's arguments keep it alive, so no thread frees one in use."""

    def __init__(self, free: Callable[[c_void_p], object]) -> None:
        self._as_parameter_ = c_void_p()
        self.address = ctypes.byref(self._as_parameter_)
        self._free = partial(free, self._as_parameter_)

    # This runs no Python code, in which a KeyboardInterrupt would be raised only to be ignored.
    __del__ = property(attrgetter("_free"))


def _load() -> ctypes.CDLL:
    # A wheel has the library itself here, and an installation a link to it.
    path = os.path.join(os.path.dirname(__file__), "libraa-client.so")
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(f"raa cannot load its library: {error}; install the package that has that file, "
                          "or build raa's wheel on this host", path=path) from None

    def declare(name: str, result: type | None, *parameters: type) -> None:
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters

    declare("raa_version", c_char_p)
    declare("raa_last_error", c_char_p)
    declare("raa_open_with_lease", c_int, c_char_p, c_char_p, c_int64, POINTER(c_void_p))
    declare("raa_close", None, c_void_p)
    declare("raa_request", c_int, c_void_p, c_char_p, c_int64, POINTER(Options), POINTER(c_void_p))
    declare("raa_check", c_int, c_void_p)
    declare("raa_fd", c_int, c_void_p, POINTER(c_int))
    declare("raa_close_fd", None, c_void_p)
    declare("raa_token", c_int64, c_void_p)
    declare("raa_slot", c_int, c_void_p)
    declare("raa_cancel", c_int, c_void_p)
    declare("raa_unlock", c_int, c_void_p)
    declare("raa_is_locked", c_int, c_void_p, c_char_p, POINTER(c_int))
    declare("raa_same_group", c_int, c_void_p, c_void_p, POINTER(c_int))
    declare("raa_acquire", c_int, c_void_p, c_char_p, c_char_p, c_int64, c_int64, POINTER(Options),
            POINTER(c_int), POINTER(Durable))
    declare("raa_renew", c_int, c_void_p, c_char_p, c_int64, c_char_p, POINTER(Durable))
    declare("raa_release", c_int, c_void_p, c_char_p, c_int64, c_char_p)
    declare("raa_once_begin", c_int, c_void_p, c_char_p, POINTER(c_int))
    declare("raa_once_end", c_int, c_void_p, c_int)
    declare("raa_inspect", c_int, c_void_p, c_char_p, POINTER(c_void_p))
    declare("raa_free_status", None, c_void_p)
    declare("raa_watch_open", c_int, c_void_p, c_char_p, POINTER(c_void_p))
    declare("raa_watch_next", c_int, c_void_p, c_int64, POINTER(c_void_p))
    declare("raa_watch_fd", c_int, c_void_p, POINTER(c_int))
    declare("raa_watch_cancel", None, c_void_p)
    declare("raa_watch_close", None, c_void_p)
    return loaded


library = _load()

_EXCEPTIONS: dict[int, type[Exception]] = {
    Result.BUSY: Timeout, Result.LOST: LockLost, Result.UNAVAILABLE: Unavailable, Result.DENIED: Denied,
    Result.INVALID: ValueError, Result.SYSTEM: OSError}


def last_error() -> str:
    text: bytes = library.raa_last_error()
    return text.decode(errors="replace")


def raise_for(result: int) -> None:
    if result != Result.OK:
        raise _EXCEPTIONS.get(result, Error)(last_error())


def c_text(text: str, what: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{what} is a str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{what} cannot have a NUL character, as {text[:80]!r} has")
    return text.encode(errors="surrogateescape")


def c_options(shared: bool, limit: int | None, label: str | None) -> Options:
    options = Options(SHARED if shared else 0, 0, c_text("" if label is None else label, "a label"))
    if limit is not None:
        # The library refuses -1. It would take 0 for no limit, and ctypes would wrap a huge one.
        options.limit = limit if 0 < index(limit) < 2 ** 31 else -1
    return options
