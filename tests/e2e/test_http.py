"""The calls of the HTTP API, and who may make them."""
import base64
import json
import re
import shutil
import ssl
import urllib.parse

import jsonschema
import pytest

from harness import PATIENT, RAA, ROOT, wait_until
from harness.api import DOCUMENT, Tokens, check_answer, check_schema, http_group, make_certificate
from jobs import UNTIL_TOLD, claims, hold, queue


@pytest.fixture(scope="module")
def group(shared_lab):
    keys = Tokens(shared_lab)
    others = {role: keys.token(f"{role}er", "--role", role) for role in ("watch", "lock", "admin")}
    group = http_group(shared_lab, 3, *PATIENT, keys=keys, lease="4s")
    group.others = others
    return group


def waiting(api, witness, lock, owner):
    request = api.begin_acquire(lock, owner=owner, wait_ms=600_000)
    wait_until(lambda: any(it.get("owner") == owner and "lamport" in it
                           for it in claims(witness, lock, "waiters")), "it to wait")
    return request


def test_any_node_answers_any_call(group, name):
    a, b, c = (node.api for node in group)
    held = a.acquire(name, 10_000, label="nightly").body
    assert 8_900 < held["valid_for_ms"] < 9_000 and "slot" not in held
    assert b.acquire(name).status == 409 and group[2].client("lock", "-n", name, "true").code == 1
    holder, = claims(group[1], name, "holders")
    assert (str(holder["token"]), holder["owner"], holder["user"], holder["host"], holder["label"]) == (
        held["token"], held["owner"], "web", "127.0.0.1", "nightly")
    assert b.renew(name, held["token"]).body == held
    assert c.acquire(name, 10_000, owner=held["owner"]).body == held
    assert c.release(name, held["token"]).status == 200
    assert [a.release(name, held["token"]).status, b.renew(name, held["token"]).status] == [410, 410]
    assert int(b.hold(name, wait_ms=5_000)) > int(held["token"])


def test_a_hold_expires_unless_its_ttl_is_null(group, name):
    api = group[0].api
    assert api.acquire(f"{name}-for-good", None).body["valid_for_ms"] is None
    token = api.hold(name, 300)
    assert int(api.hold(name, wait_ms=20_000)) > int(token)
    assert [api.renew(name, token).status, api.acquire(f"{name}-for-good").status] == [410, 409]


def test_shared_holds_and_semaphores(group, name):
    api = group[0].api
    assert [api.acquire(name, shared=shared).status for shared in (True, True, False)] == [200, 200, 409]
    answers = [node.api.acquire(f"{name}-pool", limit=2) for node in group]
    assert ({answer.body["slot"] for answer in answers[:2]}, answers[2].status) == ({1, 2}, 409)


def test_waiters_share_one_queue_with_commands(group, name):
    token = group[0].api.hold(name)
    first = waiting(group[1].api, group[0], name, "first")
    second = queue(group[2], name, line="echo $RAA_TOKEN")
    third = waiting(group[0].api, group[0], name, "third")
    group[2].api.release(name, token)
    token = first.answer().body["token"]
    assert second.running
    group[2].api.release(name, token)
    assert second.wait() == 0 and int(token) < int(second.out) < int(third.answer().body["token"])


def test_a_waiter_that_hangs_up_leaves_the_queue(group, name):
    token = group[0].api.hold(name)
    waiting(group[1].api, group[0], name, "gone").hang_up()
    wait_until(lambda: not claims(group[0], name, "waiters"))
    group[0].api.release(name, token)
    assert group[2].client("lock", "-w", "5", name, "true").code == 0


def test_a_hold_with_no_owner_whose_answer_was_lost_can_be_found_and_released(group, name):
    group[0].api.hold(name, None)
    [lock] = group[0].api.call("GET", f"/v1/status?lock={name}").body["locks"]
    assert [holder["user"] for holder in lock["holders"]] == ["web"]
    assert group[2].api.release(name, lock["holders"][0]["token"]).status == 200


def test_a_request_that_a_frozen_node_reads_after_its_caller_has_gone_leaves_no_hold(lab):
    node, = http_group(lab, 1, lease="4s")
    node.freeze()
    node.api.begin_acquire("x", None).hang_up()
    node.thaw()
    assert node.api.acquire("y", wait_ms=20_000).status == 200
    assert node.api.acquire("x", wait_ms=20_000).status == 200


def test_a_broken_hold_is_gone_for_its_holder(group, name):
    token = group[0].api.hold(name, owner="ann")
    assert group[0].client("break", name, "--reason", "stuck").code == 0
    answer = group[1].api.renew(name, token)
    assert answer.status == 410 and "stuck" in answer.body["detail"]
    assert group[1].api.acquire(name, owner="ann").body["code"] == "broken"
    assert group[1].api.release(name, token).status == 200


def test_status_is_that_of_the_command_with_tokens_as_strings(group, name):
    lock = f"{name} a+b/é&\x1b[2J"
    token = group[0].api.hold(lock)
    answer = group[1].api.call("GET", "/v1/status?" + urllib.parse.urlencode({"lock": lock}))
    typed = json.loads(group[1].client("status", "--json", lock).out)
    assert answer.text.isascii() and b"\x1b" not in answer.text and answer.body.keys() == typed.keys()
    [holder], [typed_holder] = ([*one["locks"][0]["holders"]] for one in (answer.body, typed))
    assert holder.keys() == typed_holder.keys() and holder["token"] == str(typed_holder["token"]) == token
    assert lock in [entry["name"] for entry in group[2].api.call("GET", "/v1/status").body["locks"]]


def test_a_watch_has_an_event_for_each_change_of_holder(group, name):
    events = group[2].api.begin("GET", f"/v1/watch?lock={name}").events()
    assert next(events)["holders"] == []
    token = group[0].api.hold(name)
    assert [holder["token"] for holder in next(events)["holders"]] == [token]
    assert group[1].api.renew(name, token).status == 200
    group[1].api.release(name, token)
    assert next(events)["holders"] == []
    job = hold(group[0], name)
    assert [holder["pid"] for holder in next(events)["holders"]] == [job.pid]
    job.stop()


def test_a_node_without_a_majority_answers_503_to_everything(lab):
    group = http_group(lab)
    api = group[0].api
    token = api.hold("x")
    waiter = waiting(api, group[0], "x", "next")
    for node in group[1:]:
        node.kill()
    assert waiter.answer().status == 503
    for answer in [api.acquire("x"), api.acquire("free"), api.renew("x", token), api.renew("x", "7"),
                   api.release("x", "7"), api.call("GET", "/v1/status"), api.call("GET", "/v1/watch?lock=x"),
                   api.call("LOCK", "/v1/terraform/x", {"ID": "a"}), api.call("UNLOCK", "/v1/terraform/y")]:
        assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    group[1].start().wait_ready()
    assert group[0].wait_ready().api.renew("x", token).status == 200


@pytest.mark.parametrize("how", ["stop", "hand_over"])
def test_a_node_that_stops_sends_its_waiters_and_watchers_on(lab, how):
    group = http_group(lab)
    token = group[0].api.hold("x")
    waiter = waiting(group[0].api, group[0], "x", "next")
    events = group[0].api.begin("GET", "/v1/watch?lock=x").events()
    next(events)
    assert getattr(group[0], how)() == 0
    assert (waiter.answer().status, list(events)[-1]["status"]) == (503, 503)
    assert group[1].api.renew("x", token).status == 200


@pytest.mark.parametrize("body, complaint", [
    ("", "empty"), ("lock=x", "JSON object"), ("[]", "JSON object"), (b'{"lock": "\xff"}', "UTF-8"),
    ({"ttl_ms": 1}, "'lock' is missing"), ({"lock": "x"}, "'ttl_ms' is missing"),
    ({"lock": "x", "ttl": 5}, "takes no 'ttl'"), ({"lock": "", "ttl_ms": 1}, "255"),
    ({"lock": "x" * 256, "ttl_ms": 1}, "255"), ({"lock": "x\0y", "ttl_ms": 1}, "NUL"),
    ({"lock": 5, "ttl_ms": 1}, "a string"), ({"lock": "x", "ttl_ms": "5"}, "no quotes"),
    ({"lock": "x", "ttl_ms": 0}, "from 1"), ({"lock": "x", "ttl_ms": 1e30}, "from 1"),
    ({"lock": "x", "ttl_ms": 1, "wait_ms": -1}, "from 0"), ({"lock": "x", "ttl_ms": 1, "limit": 129}, "128"),
    ({"lock": "x", "ttl_ms": 1, "shared": "false"}, "true or false"),
    ({"lock": "x", "ttl_ms": 1, "shared": True, "limit": 2}, "one of them"),
    ({"lock": "x", "ttl_ms": 1, "label": "x" * 129}, "128 bytes")])
def test_a_bad_body_is_refused_with_its_cause(group, body, complaint):
    answer = group[0].api.call("POST", "/v1/acquire", body)
    assert answer.status == 400 and complaint in answer.body["detail"]


def test_a_body_as_editors_save_it_is_understood(group, name):
    body = f'\ufeff{{\r\n  "lock": "{name}",\r\n  "ttl_ms": 6e4,\r\n  "owner": null\r\n}}\r\n\r\n'.encode()
    token = group[0].api.call("POST", "/v1/acquire", body).body["token"]
    assert group[0].api.release(name, int(token)).status == 200


def test_wrong_paths_and_methods_say_what_is_right(group):
    api = group[0].api
    assert "openapi.json" in api.call("GET", "/").body["detail"]
    assert api.call("GET", "/v1/acquire").headers["Allow"] == "POST"
    assert "'lock' is missing" in api.call("GET", "/v1/watch").body["detail"]
    assert api.renew("x", "abc").status == api.call("LOCK", "/v1/terraform/a%00b", {"ID": "a"}).status == 400


def test_the_served_document_is_the_one_that_answers_are_checked_against(group, name):
    assert group[0].api.call("GET", "/v1/openapi.json").body == DOCUMENT
    for schema in DOCUMENT["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    wanted = {"lock": name, "ttl_ms": None, "owner": "a", "wait_ms": 0, "shared": False, "limit": 128,
              "label": "x"}
    assert wanted.keys() == DOCUMENT["components"]["schemas"]["Wanted"]["properties"].keys()
    check_schema(wanted, "Wanted")
    answer = group[0].api.call("POST", "/v1/acquire", wanted)
    answer.body["token"] = int(answer.body["token"])
    with pytest.raises(jsonschema.ValidationError):
        check_answer("POST", "/v1/acquire", answer)


def test_terraform_is_told_who_has_the_lock(group, name):
    path = f"/v1/terraform/prod/{name}"
    info = {"ID": "run-1", "Operation": "OperationTypeApply", "Info": "", "Who": "ann@web1",
            "Version": "1.8.0", "Created": "2027-01-04T10:00:00Z", "Path": ""}
    assert [node.api.call("LOCK", path, info).status for node in group[:2]] == [200, 200]
    for method in ("LOCK", "UNLOCK"):
        busy = group[2].api.call(method, path, info | {"ID": "run-2", "Who": "bob@web2"})
        assert busy.status == 423 and busy.body | {"Created": "", "Path": ""} == info | {"Created": ""}
    assert claims(group[0], f"prod/{name}", "holders")[0]["left_us"] is None
    assert [node.api.call("UNLOCK", path, info).status for node in group[1:]] == [200, 200]
    assert group[0].api.call("LOCK", path, info | {"ID": "run-2"}).status == 200
    assert group[1].api.call("UNLOCK", path).status == 423  # since it is young
    other = group[1].api.using(group.others["lock"])
    wait_until(lambda: other.call("UNLOCK", path).status == 403, interval=0.5)
    assert group[1].api.call("UNLOCK", path).status == 200
    assert not claims(group[0], f"prod/{name}", "holders")


def test_terraforms_force_unlock_ends_no_other_kind_of_hold(group, name):
    group[0].api.hold(name, owner="deployer")
    for body in [None, {"ID": "deployer"}]:
        busy = group[1].api.call("UNLOCK", f"/v1/terraform/{name}", body)
        assert (busy.status, busy.body["ID"]) == (423, "not Terraform's")
    assert claims(group[0], name, "holders")


def test_a_group_with_no_secret_serves_the_api_too(lab):
    keys = Tokens(lab)
    keys.options = ["--insecure", "--clients", keys.list]
    group = http_group(lab, 2, keys=keys)
    assert group[1].api.release("x", group[0].api.hold("x")).status == 200


def test_a_token_is_always_needed_and_works_as_a_basic_password(group):
    def status(authorization):
        return group[0].api.call("GET", "/v1/status", headers={"Authorization": authorization}).status

    listed = re.search(r"raa-http1:(\w+)", group.keys.list.read_text())
    for wrong in ["", "Bearer", f"Bearer {group.token}0", f"Bearer {listed[0]}", f"Bearer raa_{listed[1]}",
                  "Basic !!!", "Basic " + base64.b64encode(f"{group.token}:".encode()).decode()]:
        assert status(wrong) == 401
    assert group[0].api.call("POST", "/v1/acquire", {"lock": "x", "ttl_ms": 9}, {}).status == 401
    assert status(f"bearer  {group.token} ") == status(f"Bearer \ufeff{group.token}".encode()) == 200
    assert status("Basic " + base64.b64encode(f"anybody:{group.token}".encode()).decode()) == 200
    assert group.token[4:] not in group.keys.list.read_text() + group[0].process.output


def test_roles_are_those_of_keys(group, name):
    watcher, other, admin = (group[0].api.using(group.others[role]) for role in ("watch", "lock", "admin"))
    assert (watcher.call("GET", "/v1/status").status, watcher.acquire(name).status) == (200, 403)
    token = group[0].api.hold(name, owner="ann")
    assert [api.release(name, token).status for api in (watcher, other)] == [403, 403]
    assert [other.renew(name, token).status, other.acquire(name, owner="ann").status] == [403, 409]
    assert admin.release(name, token).status == 200


def test_a_token_that_is_taken_out_of_the_list_ends_its_open_requests(lab):
    group = http_group(lab, 1)
    node, = group
    job = hold(node, "x", line=UNTIL_TOLD)
    waiter = waiting(node.api, node, "x", "next")
    events = node.api.begin("GET", "/v1/watch?lock=x").events()
    next(events)
    group.keys.list.write_text("")
    assert (waiter.answer().status, list(events)[-1]["status"], node.api.acquire("y").status) == (401,) * 3
    new = node.api.using(group.keys.token("new"))
    (lab.dir / "go-on").touch()
    assert job.wait() == 0 and wait_until(lambda: new.acquire("x").status == 200)


def test_the_sample_token_is_admitted(lab):
    samples = shutil.copytree(ROOT / "tests/samples/http-token-1", lab.dir / "samples")
    keys = Tokens(lab)
    keys.list.write_text((samples / "clients").read_text().upper().replace("\n", "\r\n"))
    node, = http_group(lab, 1, keys=keys)
    assert node.api.using((samples / "shop.token").read_text().strip()).acquire("x").status == 200


def test_a_new_certificate_is_used_without_a_restart(lab):
    chain, key = make_certificate(lab, "first")
    trusts_first = ssl.create_default_context(cafile=chain)
    new_chain, new_key = make_certificate(lab, "second")
    trusts_second = ssl.create_default_context(cafile=new_chain)
    node, = http_group(lab, 1, "--tls-cert", chain, "--tls-key", key)
    first, second = node.api.using(tls=trusts_first), node.api.using(tls=trusts_second)
    token = first.hold("x")
    waiter = waiting(first, node, "x", "next")
    with pytest.raises(OSError):
        node.api.acquire("y")

    new_chain.replace(chain)
    node.process.wait_for("keeps its last good certificate")
    assert first.renew("x", token).status == 200
    new_key.replace(key)
    node.process.wait_for("has a new certificate")
    wait_until(lambda: lab.run("curl", "--noproxy", "*", "--cacert", chain,
                               f"https://127.0.0.1:{first.port}").code == 0)
    assert second.release("x", token).status == 200 and waiter.answer().status == 200


@pytest.mark.parametrize("words, code, complaint", [
    ("--http 8080", 64, "raa keygen --client NAME --http"),
    ("--http 0.0.0.0:8080 --clients clients", 64, "--tls-cert and --tls-key, or --http-behind-proxy"),
    ("--http 8080 --clients clients --tls-cert a.crt", 64, "go together"),
    ("--http-behind-proxy", 64, "add --http"),
    ("--http 1234 --clients clients", 64, "its peers"),
    ("--http 8080 --metrics 8080 --clients clients", 64, "--metrics"),
    ("--http 8080 --clients clients --tls-cert a.crt --tls-key b.key", 65, "its own key"),
    ("--http 8080 --clients clients --tls-cert a.crt --tls-key none", 64, "none"),
    ("--http 8080 --clients web.token", 65, "paste the line"),
    ("--http 0.0.0.0:8080 --clients clients --tls-cert a.crt --tls-key a.key", 0, ""),
    ("--http 0.0.0.0:8080 --clients clients --http-behind-proxy", 0, "")])
def test_unsafe_or_incomplete_options_are_refused(lab, words, code, complaint):
    make_certificate(lab, "a"), make_certificate(lab, "b")
    (lab.dir / "clients").write_text(lab.run(RAA, "keygen", "--client", "web", "--http", "web.token").out)
    done = lab.run(RAA, "serve", "-l", 1234, "-n", 1, "--check", *words.split())
    assert done.code == code and complaint in done.err
    assert (lab.dir / "web.token").stat().st_mode & 0o777 == 0o600
    assert (lab.dir / "web.token").read_text()[4:20] not in done.output
