"""Locks across hosts.

    client = raa.Client("1234")
    with client.lock("orders", timeout=5) as hold:
        store.write(row, hold.token)

The C library does the talking, and renews holds on a thread of its own while Python is busy.
"""
from ._client import Client
from ._durable import DurableHold
from ._errors import Deadlock, Denied, Error, LockLost, NoAnswer, NotHeld, Timeout, Unavailable
from ._hold import Hold
from ._library import library as _c
from ._lock import Lock
from ._once import Once
from ._status import Claim, Status
from ._watch import Watch

__all__ = ["Claim", "Client", "Deadlock", "Denied", "DurableHold", "Error", "Hold", "Lock", "LockLost",
           "NoAnswer", "NotHeld", "Once", "Status", "Timeout", "Unavailable", "Watch"]
__version__: str = _c.raa_version().decode()

# So that tracebacks and help() say raa.Timeout.
for _name in __all__:
    globals()[_name].__module__ = __name__
