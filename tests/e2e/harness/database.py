"""Reading and changing the database of a stopped node, as docs/design/formats.md describes it."""
import contextlib
import sqlite3
import zlib

import msgpack

TOTALS, STATE = b"#", b"$"


@contextlib.contextmanager
def opened(path):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        yield database


def rows(path):
    """The bodies, by key."""
    with opened(path) as database:
        return {key: msgpack.unpackb(body) for key, body in database.execute("SELECT key, body FROM state")}


def state_in(file):
    """The fields of a state, from its row or from the file of an earlier release."""
    return msgpack.unpackb(file["body"])


def put(path, bodies):
    """Adds or replaces rows, and corrects the totals."""
    def write(pairs):
        packed = ((key, msgpack.packb(body)) for key, body in pairs)
        database.executemany("REPLACE INTO state VALUES (?, ?, ?)",
                             ((key, zlib.crc32(key + body), body) for key, body in packed))

    with opened(path) as database:
        write(bodies)
        (count, total), = database.execute("SELECT count(*), sum(crc32) FROM state WHERE key != ?", [TOTALS])
        (totals,), = database.execute("SELECT body FROM state WHERE key = ?", [TOTALS])
        write([(TOTALS, msgpack.unpackb(totals) | {"rows": count, "sum": total})])


def rewrite(path, **fields):
    file = rows(path)[STATE]
    body = msgpack.packb(state_in(file) | fields)
    put(path, [(STATE, file | {"body": body, "crc32": zlib.crc32(body)})])
