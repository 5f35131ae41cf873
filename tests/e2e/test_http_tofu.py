"""Real OpenTofu runs, with the manual's backend behind a load balancer. conda-forge has `opentofu`."""
import http.server
import json
import re
import shutil
import sys
import threading
from pathlib import Path

import pytest

from harness import wait_until
from harness.api import http_group
from harness.pages import Page
from jobs import claims

pytestmark = pytest.mark.skipif(not shutil.which("tofu"), reason="tofu is not on the PATH")

WORK = """
resource "terraform_data" "work" {
  triggers_replace = timestamp()
  provisioner "local-exec" {
    command = "cd ..; flock -n overlap sh -c 'echo >>entered; until [ -e go-on ]; do sleep 0.1; done'"
  }
}
"""


@pytest.fixture
def states(lab):
    class Store(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if server.saved else 404)
            self.end_headers()
            self.wfile.write(server.saved[-1] if server.saved else b"")

        def do_POST(self):
            server.saved.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", lab.port()), Store) as server:
        server.saved = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def group(lab):
    return http_group(lab)


@pytest.fixture
def tofu(lab, group, states):
    port = lab.port()
    lab.start(sys.executable, Path(__file__).with_name("balancer.py"), port,
              *(f"127.0.0.1:{node.api.port}" for node in group)).wait_for("listening")
    [backend] = Page("docs/manual/http.md").blocks("hcl")
    text = backend.text.replace("https://raa.example:8443", f"http://127.0.0.1:{port}").replace(
        "https://states.example", f"http://127.0.0.1:{states.server_port}")

    def start(project, command, *words):
        return lab.start("tofu", f"-chdir={project}", command, "-no-color", *words,
                         env={"TF_HTTP_PASSWORD": group.token, "no_proxy": "*", "HOME": lab.dir})

    for project in ("one", "two"):
        (lab.dir / project).mkdir()
        (lab.dir / project / "main.tf").write_text(text + WORK)
        assert start(project, "init").wait() == 0
    return start


@pytest.mark.parametrize("victim", range(3))
def test_two_runs_take_turns_while_a_node_dies(lab, group, states, tofu, victim):
    runs = [tofu(project, "apply", "-auto-approve", "-lock-timeout=2m") for project in ("one", "two")]
    wait_until(lambda: (lab.dir / "entered").exists() and any("Acquiring" in run.out for run in runs))
    group[victim].kill()
    witness = group[victim - 1]
    wait_until(lambda: claims(witness, "network", "holders")[0]["age_us"] > 6e6, interval=0.3)
    assert (lab.dir / "entered").read_text() == "\n"
    (lab.dir / "go-on").touch()
    assert [run.wait(120) for run in runs] == [0, 0] and (lab.dir / "entered").read_text() == "\n\n"
    saved = [json.loads(state) for state in states.saved]
    assert len({state["lineage"] for state in saved}) == 1 and saved[-1]["serial"] > saved[0]["serial"]
    assert not claims(witness, "network", "holders")


def test_force_unlock_frees_the_lock_of_a_run_that_died(lab, group, tofu):
    dead = tofu("one", "apply", "-auto-approve")
    wait_until((lab.dir / "entered").exists)
    dead.kill()
    (lab.dir / "go-on").touch()
    kept_out = tofu("two", "apply", "-auto-approve")
    assert kept_out.wait() == 1 and "OperationTypeApply" in kept_out.err
    wrong = tofu("two", "force-unlock", "-force", "another-id")
    assert wrong.wait() == 1 and claims(group[0], "network", "holders")
    assert tofu("two", "force-unlock", "-force", re.search(r"ID: +(\S+)", kept_out.err)[1]).wait() == 0
    assert tofu("two", "apply", "-auto-approve").wait() == 0
