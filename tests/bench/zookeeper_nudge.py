"""zookeeper_nudge.py ADDRESSES: writes once a second. A server of Debian 12's version may miss that a commit
is waiting, and then stands still until the next one (ZOOKEEPER-4537)."""
import sys
import time

from kazoo.client import KazooClient  # type: ignore

LONGEST_RUN_S = 3600

client = KazooClient(sys.argv[1])
client.start(30)
for _ in range(LONGEST_RUN_S):
    client.set_async("/", b"")
    time.sleep(1)
