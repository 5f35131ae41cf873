"""Stands between a monitor and one node, and loses events as a PUB socket would for a slow reader."""
import threading

import msgpack
import zmq

from harness.ports import EVENTS


class LossyRelay(threading.Thread):
    """Of the node's batches it passes on every other. With `forgetful`, no fetch brings those back."""

    def __init__(self, lab, node, forgetful=False):
        super().__init__()
        self.port = lab.port()
        self.dropped = set()  # the events' numbers
        self._node, self._forgetful = node, forgetful
        self._batches = 0
        self._done = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()

    def run(self):
        context = zmq.Context()
        queries, answers = context.socket(zmq.ROUTER), context.socket(zmq.DEALER)
        publisher, subscriber = context.socket(zmq.PUB), context.socket(zmq.SUB)
        try:
            queries.bind(f"tcp://127.0.0.1:{self.port}")
            publisher.bind(f"tcp://127.0.0.1:{self.port + EVENTS}")
            answers.connect(f"tcp://127.0.0.1:{self._node.port}")
            subscriber.connect(f"tcp://127.0.0.1:{self._node.port + EVENTS}")
            subscriber.subscribe("E")
            while not self._done.is_set():
                ready, _, _ = zmq.select([queries, answers, subscriber], [], [], 0.05)
                if queries in ready:
                    monitor, query = queries.recv_multipart()
                    answers.send(query)
                if answers in ready:
                    queries.send_multipart([monitor, self._answer(answers.recv())])
                if subscriber in ready and self._passes(publication := subscriber.recv()):
                    publisher.send(publication)
        finally:
            context.destroy(linger=0)

    def _answer(self, body):
        answer = msgpack.unpackb(body)
        if answer["type"] == "DESCRIPTION":
            answer["events_port"] = self.port + EVENTS
        elif self._forgetful:
            forgotten = max(self.dropped, default=0)
            answer["events"] = [it for it in answer["events"] if it["seq"] > forgotten]
        return msgpack.packb(answer)

    def _passes(self, body):
        publication = msgpack.unpackb(body[1:])
        if publication["type"] != "BATCH":
            return True
        self._batches += 1
        if self._batches % 2 == 0:
            self.dropped |= {it["seq"] for it in publication["events"]}
        return self._batches % 2 == 1
