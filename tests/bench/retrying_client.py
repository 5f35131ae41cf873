"""retrying_client.py etcd ADDRESS | zookeeper ADDRESS: a client of a round, as in loop.hpp, that outlasts an
election. It retries quickly, so that a pause is the servers' and not a back-off's."""
import base64
import http.client
import json
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from kazoo.client import KazooClient  # type: ignore

MakeHold = Callable[[], AbstractContextManager[Any]]


def etcd(address: str, _: ExitStack) -> MakeHold:
    # What was forwarded to a dead leader gets no answer for 7 s.
    connection = http.client.HTTPConnection(address, timeout=0.1)

    def call(path: str, **body: object) -> Any:
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                connection.request("POST", f"/v3/{path}", json.dumps(body))
                response = connection.getresponse()
                text = response.read()
                if response.status == 200:
                    return json.loads(text)
            except TimeoutError:
                connection.close()
            time.sleep(0.01)
        raise TimeoutError(f"etcd did not answer {path}")

    lease = call("lease/grant", TTL=600)["ID"]

    @contextmanager
    def hold() -> Iterator[None]:
        key = call("lock/lock", name=base64.b64encode(b"bench").decode(), lease=lease)["key"]
        yield
        call("lock/unlock", key=key)

    return hold


def zookeeper(address: str, cleanup: ExitStack) -> MakeHold:
    quickly = {"max_tries": -1, "delay": 0.01, "backoff": 1, "max_delay": 0.01, "deadline": 30}
    client = KazooClient(address, connection_retry=quickly, command_retry=quickly)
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
