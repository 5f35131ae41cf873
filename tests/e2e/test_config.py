"""A node's --config file and environment, and --check."""
import json
import re

import pytest

from harness import ROOT

PLAIN = b"""# A node
listen = "[::1]:1234"
nodes = 4
lease = "2 minutes"
group = "shop #1"
no-retention = true
peers = ["localhost:1235", "[::1]:1236"]
"""


def node_options(lab):
    listed = re.findall(r"^ {2,12}(?:-\w, *)?--([a-z-]+)", lab.run("raa", "--help").out, re.MULTILINE)
    return [name for name in listed if name not in ("help", "version")]


def check(lab, text, *options, **env):
    path = lab.fresh_path("conf")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("raa", "serve", "--config", path, "--check", *options, env=env)


@pytest.mark.parametrize("text", [
    PLAIN,
    b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b" \r\n\r\n"),
    PLAIN.replace(b"\n", b"\r").replace(b"= ", b"=\xc2\xa0"),
    PLAIN.replace(b"no-retention = true", b"\tNo_Retention=YES").replace(b"nodes", b"NODES").strip(),
    PLAIN.replace(b'"', b"'").replace(b"\n", b"  # it's so\n"),
    PLAIN.replace(b'"[::1]:1234"', b"[::1]:1234").replace(b'"2 minutes"', b"2 minutes"),
    PLAIN.replace(b'["localhost:1235", "[::1]:1236"]', b"[::1]:1236, localhost:1235"),
    PLAIN.replace(b'["localhost:1235", ', b'[\n "localhost:1235",  # one]\n\n').replace(b'6"]', b'6",\n]'),
], ids=["plain", "windows", "pasted", "case", "comments", "bare", "bare list", "long list"])
def test_a_file_as_people_save_it(shared_lab, text):
    assert check(shared_lab, text).output == (
        "the options are valid: [::1]:1234 would run ricart-agrawala in the group 'shop #1' of 4, "
        "with a lease of 120s; it is given the peers [::1]:1236, localhost:1235; "
        f"its state goes in '{shared_lab.dir}/xdg/raa/[::1]:1234'\n")
    assert "names 3 members" in check(shared_lab, text, "-n2").err


def test_the_command_line_wins(shared_lab):
    assert "of 5, with a lease of 7s" in check(shared_lab, PLAIN, "-n5", "--lease=7s").out
    assert check(shared_lab, PLAIN, "-n2", "localhost:1237").code == 0
    assert "valid" in check(shared_lab, PLAIN + b"quiet = true", "--quiet=false").out
    assert "valid" in check(shared_lab, PLAIN + b"quiet = true", "-v").out
    assert check(shared_lab, PLAIN + b"quiet = true").output == ""


@pytest.mark.parametrize("line, complaint", [
    ("leese = 1s", "line 2: 'leese' is not a key (did you mean lease?)"),
    ("x = 1", "line 2: 'x' is not a key"),
    ("lease = soon", "lease: 'soon' is not a duration"),
    ("nodes = 0", "nodes: '0' is not"),
    ("algorithm = paxos", "algorithm: 'paxos' is not"),
    ("advertise = here", "advertise: 'here' is not an address"),
    ("peers = [1235, there]", "peers: 'there' is not an address"),
    ("insecure = perhaps", "line 2: insecure: 'perhaps' is not true or false"),
    ('insecure = ""', "line 2: insecure: '' is not true or false"),
    ("insecure =", "'insecure =' sets nothing"),
    ("state-dir", "'state-dir' sets nothing"),
    ("[node]", "'[node]' sets nothing"),
    ("node.lease = 1s", "'node.lease' is not a key"),
    ('name = "one', "leaves a quote open"),
    ('name = "one";', "goes on after its closing quote"),
    ("peers = [1235,\nlease = 1s", "line 2: 'peers = [1235, lease = 1s' leaves a list open"),
    ("listen = 1235", "line 2: 'listen' is already '1234'"),
    ("config = other", "line 2: 'config' cannot be set in this file"),
    ("check = true", "line 2: 'check' cannot be set in this file"),
    ("name = \0", "not UTF-8 text"),
    ("socket-group = no such group", "no group 'no such group'"),
    (f"socket = {'s' * 108}", "1 to 107 bytes"),
    ("state-dir = /etc/passwd", "give --state-dir a directory"),
], ids=lambda text: text[:12].strip("\0"))
def test_a_mistake_is_named(shared_lab, line, complaint):
    done = check(shared_lab, f"listen = 1234\n{line}\n")
    assert (done.code, done.out) == (64, "") and complaint in done.err and done.err.count("\n") == 1


@pytest.mark.parametrize("path", ["missing", "."])
def test_a_file_that_cannot_be_read(shared_lab, path):
    done = shared_lab.run("raa", "serve", "-l1234", "--config", path, "--check")
    assert done.code == 64 and f"cannot read '{path}'" in done.err


def test_every_option_is_a_key(shared_lab):
    keys = set(node_options(shared_lab)) - {"config", "check"}
    assert len(keys) > 20
    assert "'last' is not a key" in check(shared_lab, "".join(f"{key} = 1\n" for key in [*keys, "last"])).err


def test_a_backslash_in_the_file_is_no_escape(shared_lab):
    assert r"the group 'a\\tb'" in check(shared_lab, 'listen = 1234\ngroup = "a\\tb"').out


def test_the_command_line_wins_over_the_environment_and_that_over_the_file(shared_lab):
    env = {"RAA_NODES": "5", "RAA_LEASE": " 9s\r"}
    assert "'shop #1' of 5, with a lease of 9s" in check(shared_lab, PLAIN, **env).out
    assert "'shop #1' of 5, with a lease of 7s" in check(shared_lab, PLAIN, "--lease=7s", **env).out
    assert "names 4 members" in check(shared_lab, PLAIN, "-n2", RAA_PEERS="1237, 1238 1239").err
    assert check(shared_lab, PLAIN, "-n2", "1237", RAA_PEERS="1237,1238").code == 0
    assert check(shared_lab, PLAIN, "--lease=7s", RAA_LEASE="soon").code == 0


def test_a_higher_source_makes_a_choice_between_two_options(shared_lab):
    assert "ephemeral" in check(shared_lab, PLAIN + b"state-dir = a", RAA_EPHEMERAL="yes").out
    assert "goes in 'a'" in check(shared_lab, PLAIN + b"state-dir = a", RAA_EPHEMERAL="no").out
    assert "goes in 'b'" in check(shared_lab, PLAIN, "--state-dir=b", RAA_EPHEMERAL="yes").out
    assert "goes in '0'" in check(shared_lab, PLAIN + b"ephemeral = true", RAA_STATE_DIR="0").out
    assert "valid" in check(shared_lab, PLAIN + b"quiet = true", RAA_QUIET="0").out


def test_the_secret_in_the_environment_is_only_a_default(shared_lab):
    assert "'missing'" in check(shared_lab, PLAIN, RAA_SECRET_FILE="missing").err
    assert "'other'" in check(shared_lab, PLAIN + b"secret-file = other", RAA_SECRET_FILE="missing").err
    assert check(shared_lab, PLAIN, "--insecure", RAA_SECRET_FILE="missing").code == 0
    assert check(shared_lab, PLAIN + b"insecure = true", RAA_SECRET_FILE="missing").code == 0
    done = check(shared_lab, PLAIN + b"secret-file = missing", RAA_INSECURE="1")
    assert done.code == 64 and "contradict" in done.err and done.err.startswith("raa: with RAA_")


def test_every_option_has_a_variable_that_errors_name(shared_lab):
    names = node_options(shared_lab)
    assert {"listen", "peers", "config", "quiet"} < set(names)
    for variable in ["RAA_" + name.upper().replace("-", "_") for name in names if name != "secret-file"]:
        # No option takes this: as a path, it leads through a file.
        env = {"RAA_LISTEN": "1234", "RAA_CHECK": "true", variable: "/etc/passwd/" + "x" * 300}
        done = shared_lab.run("raa", env=env)
        assert done.code == 64 and variable in done.err and done.err.count("\n") == 1, variable


def test_empty_variables_and_those_of_clients_jobs_and_kubernetes_mean_nothing_to_a_node(shared_lab):
    names = "NODE KEY KEY_FILE LOCK TOKEN SLOT HELD OPTIONS VERSION HELP SERVICE_HOST METRICS_PORT"
    others = {f"RAA_{name}": "1" for name in names.split()}
    empty = {"RAA_LEASE": "", "RAA_PEERS": "", "RAA_EPHEMERAL": " ", "RAA_STATE_DIR": ""}
    done = check(shared_lab, PLAIN, RAA_PORT="tcp://10.0.0.1:1234", **others, **empty)
    assert done.code == 0 and done.output == check(shared_lab, PLAIN).output


def test_a_bad_value_is_reported_in_the_format_that_any_source_asks_for(shared_lab):
    done = shared_lab.run("raa", "serve", "--lease=soon", env={"RAA_LOG_FORMAT": "json"})
    assert done.code == 64 and json.loads(done.err)["message"].startswith("--lease: 'soon' is not")


def test_nodes_run_from_the_environment_alone(lab):
    group = lab.group(2, start=False)
    (lab.dir / "lease.conf").write_text("lease = 1s")
    for node in group:
        node.process = lab.start("raa", "serve", env={
            "RAA_LISTEN": node.port, "RAA_PEERS": ",".join(group.addresses), "RAA_NODES": 2,
            "RAA_SOCKET": node.socket, "RAA_CONFIG": "lease.conf"})
    group.wait_ready()
    assert "of 2, ricart-agrawala, lease 1s" in group[0].client("status").out


def test_the_shipped_file_shows_the_defaults_and_sets_nothing(lab):
    lab.run("raa", "keygen", "secret", check=True)
    shipped = (ROOT / "node/packaging/raa.conf").read_text()
    enabled = re.sub(r"^#(?=\w)(?!join|clients|http|tls)", "", shipped, flags=re.MULTILINE)
    line = ["-l1234", "--advertise=1234", "--secret-file=secret", "1235"]
    assert "valid" in check(lab, "", *line).out == check(lab, enabled, *line).out
    assert "would join" in check(lab, shipped.replace("#join", "join"), *line).out
    assert all(line.startswith("#") for line in shipped.splitlines() if line)


def test_every_setting_in_the_file_of_release_1_1_is_taken_up(lab):
    lab.run("raa", "keygen", "secret", check=True)
    (lab.dir / "clients").touch(0o600)
    released = (ROOT / "tests/samples/config-1/raa.conf").read_text().replace("/etc/raa", str(lab.dir))
    for port, host in enumerate(["alpha", "beta", "gamma", "delta"], 1234):
        released = released.replace(f"{host}:1234", f"localhost:{port}")
    founder = re.sub(r"^#(?=\w)(?!join)", "", released, flags=re.MULTILINE)
    assert "the group 'raa' of 3, with a lease of 10s, with the secret" in check(lab, founder).out
    newcomer = re.sub(r"^#(?=\w)(?!peers|nodes)", "", released, flags=re.MULTILINE)
    assert "would join" in check(lab, newcomer).out


def test_nodes_run_from_files_and_a_check_leaves_them_alone(lab):
    def files():
        return {path for path in lab.dir.rglob("*") if "logs" not in path.parts and path.name != "draft"}

    group = lab.group(2, state=True, start=False)
    for node in group:
        (lab.dir / f"{node.port}.conf").write_text(
            f"listen = {node.port}\nnodes = 2\nlease = 1s\nsocket = {node.socket}\n"
            f"state-dir = {node.state_dir}\npeers = {group.addresses}\n")
    line = ["raa", "serve", "--config", f"{group[0].port}.conf", "--check"]
    before = files()
    assert lab.run(*line).code == 0 and files() == before

    for node in group:
        node.process = lab.start("raa", "serve", "--config", f"{node.port}.conf")
    group.wait_ready()
    assert lab.run(*line).code == 0
    assert group.wait_ready().stop() == [0, 0]

    (group[0].state_dir / "state").write_text("junk")
    assert lab.run(*line).code == 65
    assert lab.run(*line, "--state-dir=new", "--insecure", "-l192.0.2.1:1234", "-n3").code == 69
