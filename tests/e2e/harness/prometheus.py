"""Asking a node's --metrics port, and promtool."""
import contextlib
import http.client
import shutil

import pytest

from .process import BUILD, PATIENCE, ROOT

RULES = ROOT / "node/packaging/alerts.yml"


def get(port, path):
    """The status and the body."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def scrape(port):
    """Values by name with labels; none if the node's loop was too slow."""
    status, page = get(port, "/metrics")
    pairs = (line.rsplit(" ", 1) for line in page.splitlines() if status == 200 and not line.startswith("#"))
    return {name: float(value) for name, value in pairs}


def promtool(lab, *words, check=True, **how):
    program = shutil.which("promtool") or shutil.which("promtool", path=BUILD / "tools/usr/bin")
    if not program:
        pytest.skip("promtool is missing; ./launch.sh test fetches it")
    return lab.run(program, *words, check=check, **how)
