"""Who holds a lock, and who waits for it."""
from dataclasses import dataclass
from typing import Literal

from ._connection import Connection
from ._library import CClaim, CStatus, Handle, library


@dataclass(frozen=True)
class Claim:
    """A holder or a waiter. For a remote client, `user` is its key's name and `host` its address."""

    token: int | None  # None for a waiter
    label: str | None
    host: str
    pid: int | None  # None over HTTP
    user: str
    mode: Literal["exclusive", "shared"]
    slot: int | None
    owner: str | None  # of a durable hold
    age: float  # seconds since the grant, or since a waiter asked


@dataclass(frozen=True)
class Status:
    """Unless it is `complete`, some claims may be missing, as when a member is silent."""

    holders: tuple[Claim, ...]
    waiters: tuple[Claim, ...]  # in their order; a watch does not list them
    omitted: int  # how many more there are; a watch lists up to 128 holders from each member
    complete: bool
    skipped: bool  # a watch has left changes out before this one


def _text(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def _claims(address: int | None) -> tuple[Claim, ...]:
    claims = []
    while address:
        claim = CClaim.from_address(address)
        claims.append(Claim(token=claim.token or None, label=_text(claim.label) or None,
                            host=_text(claim.host), pid=claim.pid or None, user=_text(claim.user),
                            mode="shared" if claim.shared else "exclusive", slot=claim.slot or None,
                            owner=_text(claim.owner) or None, age=claim.age_ms / 1000))
        address = claim.next
    return tuple(claims)


class Answer(Handle):
    """A raa_status, once the library has filled in its `address`."""

    def __init__(self) -> None:
        super().__init__(library.raa_free_status)

    def read(self) -> Status:
        status = CStatus.from_address(self._as_parameter_.value or 0)
        return Status(_claims(status.holders), _claims(status.waiters), status.omitted,
                      bool(status.complete), bool(status.skipped))


def inspect(connection: Connection, name: bytes) -> Status:
    answer = Answer()
    connection.call(library.raa_inspect, name, answer.address)
    return answer.read()
