"""The HTTP API. Every answer that a test reads is checked against the OpenAPI document."""
import http.client
import json
import re
import socket
from types import SimpleNamespace

import jsonschema

from .keys import Keys
from .process import PATIENCE, RAA, ROOT

DOCUMENT = json.loads((ROOT / "node/http/openapi.json").read_text())


def check_schema(value, schema):
    if isinstance(schema, str):
        schema = {"$ref": f"#/components/schemas/{schema}"}
    jsonschema.Draft202012Validator(schema | {"components": DOCUMENT["components"]}).validate(value)


def resolved(part, kind):
    return DOCUMENT["components"][kind][part["$ref"].split("/")[-1]] if "$ref" in part else part


def check_answer(method, path, answer):
    item = DOCUMENT["paths"].get(re.sub(r"(?<=/terraform/).*", "{name}", path.split("?")[0]), {})
    operation = item.get(method.lower()) or item.get("x-oai-additionalOperations", {}).get(method)
    if not operation:
        assert answer.status in (401, 404, 405)
        return check_schema(answer.body, "Problem")
    responses = operation["responses"]
    described = resolved(responses.get(str(answer.status)) or responses["default"], "responses")
    check_schema(answer.body, described["content"][answer.headers["Content-Type"]]["schema"])
    assert all(name in answer.headers for name in described.get("headers", {}))
    assert answer.status in (200, 423) or answer.body["status"] == answer.status


class Tokens(Keys):
    def token(self, name, *options):
        """Makes and lists one."""
        path = self._lab.fresh_path("token")
        line = self._lab.run(RAA, "keygen", "--client", name, *options, "--http", path, check=True).out
        self.list.write_text(self.list.read_text() + line)
        return path.read_text().strip()


def http_group(lab, size=3, *options, keys=None, lease="2s", hosts=None, **popen):
    """A ready group. It has the `token` of "web" and its `urls`, and each node has an `api` with that."""
    keys = keys or Tokens(lab)
    group = lab.group(size, *keys.options, *options, lease=lease, hosts=hosts, state=True, start=False)
    group.keys, group.token = keys, keys.token("web")
    for node in group:
        node.api = Api(node.host.ip if hosts else "127.0.0.1", lab.port(), group.token)
        node.options += ["--http", f"{node.api.host}:{node.api.port}", *["--http-behind-proxy"] * bool(hosts)]
        node.start(**popen)
    group.urls = [f"http://{node.api.host}:{node.api.port}" for node in group]
    return group.wait_ready()


class Api:
    def __init__(self, host, port, token, tls=None):
        self.host, self.port, self.token, self.tls = host, port, token, tls

    def using(self, token=None, tls=None):
        return Api(self.host, self.port, token or self.token, tls)

    def connect(self):
        connected = socket.create_connection((self.host, self.port), PATIENCE)
        return self.tls.wrap_socket(connected, server_hostname="localhost") if self.tls else connected

    def begin(self, method, path, body=None, headers=None):
        """Sends the request. A dict is sent as JSON."""
        connection = http.client.HTTPConnection(self.host, self.port)
        connection.sock = self.connect()
        headers = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        return Open(connection, method, path)

    def call(self, *request, **how):
        return self.begin(*request, **how).answer()

    def begin_acquire(self, lock, ttl_ms=600_000, **fields):
        return self.begin("POST", "/v1/acquire", {"lock": lock, "ttl_ms": ttl_ms, **fields})

    def acquire(self, *lock, **fields):
        return self.begin_acquire(*lock, **fields).answer()

    def hold(self, *lock, **fields):
        """Returns the token."""
        answer = self.acquire(*lock, **fields)
        assert answer.status == 200, answer
        return answer.body["token"]

    def renew(self, lock, token):
        return self.call("POST", "/v1/renew", {"lock": lock, "token": token})

    def release(self, lock, token):
        return self.call("POST", "/v1/release", {"lock": lock, "token": token})


class Open:
    """A request that has been sent."""

    def __init__(self, connection, method, path):
        self.connection, self._method, self._path = connection, method, path

    def hang_up(self):
        self.connection.close()

    def answer(self):
        response = self.connection.getresponse()
        answer = SimpleNamespace(status=response.status, headers=response.headers, text=response.read())
        self.hang_up()
        answer.body = json.loads(answer.text)
        check_answer(self._method, self._path, answer)
        return answer

    def events(self):
        """Yields the data of each server-sent event."""
        response = self.connection.getresponse()
        assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")
        schema = "Holders"
        for line in response:
            schema = "Problem" if line == b"event: problem\n" else schema
            if line.startswith(b"data: "):
                check_schema(data := json.loads(line[6:]), schema)
                yield data


def make_certificate(lab, name):
    """Writes NAME.crt and NAME.key, for localhost. The certificate is its own authority."""
    lab.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
            "-keyout", f"{name}.key", "-out", f"{name}.crt", check=True)
    return lab.dir / f"{name}.crt", lab.dir / f"{name}.key"
