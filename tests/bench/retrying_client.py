"""retrying_client.py etcd|zookeeper ADDRESS,...: a client of a round, as in loop.hpp, that outlasts an
election. It retries quickly, at the next address, so that a pause is the servers' and not a back-off's."""
import base64
import http.client
import itertools
import json
import logging
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from kazoo.client import KazooClient  # type: ignore

MakeHold = Callable[[], AbstractContextManager[Any]]


def etcd(addresses: str, _: ExitStack) -> MakeHold:
    # What was forwarded to a dead leader gets no answer for 7 s.
    connections = itertools.cycle(http.client.HTTPConnection(it, timeout=0.1) for it in addresses.split(","))
    connection = next(connections)

    def call(path: str, **body: object) -> Any:
        nonlocal connection
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                connection.request("POST", f"/v3/{path}", json.dumps(body))
                response = connection.getresponse()
                text = response.read()
                if response.status == 200:
                    return json.loads(text)
            except OSError:
                connection.close()
                connection = next(connections)
            time.sleep(0.01)
        raise TimeoutError(f"etcd did not answer {path}")

    lease = call("lease/grant", TTL=600)["ID"]

    @contextmanager
    def hold() -> Iterator[None]:
        key = call("lock/lock", name=base64.b64encode(b"bench").decode(), lease=lease)["key"]
        yield
        call("lock/unlock", key=key)

    return hold


def zookeeper(addresses: str, cleanup: ExitStack) -> MakeHold:
    logging.disable(logging.WARNING)  # it would tell of every connection that fails
    quickly = {"max_tries": -1, "delay": 0.01, "backoff": 1, "max_delay": 0.01, "deadline": 30}
    client = KazooClient(addresses, timeout=5, randomize_hosts=False, connection_retry=quickly,
                         command_retry=quickly)
    client.start(30)
    cleanup.callback(client.stop)
    lock: AbstractContextManager[Any] = client.Lock("/pause")
    return lambda: lock


def main() -> None:
    with ExitStack() as cleanup:
        hold = {"etcd": etcd, "zookeeper": zookeeper}[sys.argv[1]](sys.argv[2], cleanup)
        with hold():
            pass
        print("ready", flush=True)
        start, end = map(int, input().split())
        time.sleep(max(0, start - time.monotonic_ns()) / 1e9)
        entries = bytearray()
        left = start
        while left < end:
            asked = time.monotonic_ns()
            with hold():
                entered = left = time.monotonic_ns()
            entries += struct.pack("qqq", asked, entered, left)
        sys.stdout.buffer.write(entries)


if __name__ == "__main__":
    main()
