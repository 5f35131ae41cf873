"""A node's --config file, and --check."""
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


def check(lab, text, *options):
    path = lab.fresh_path("conf")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("raa", "serve", "--config", path, "--check", *options)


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
        f"with a lease of 120s; its state goes in '{shared_lab.dir}/xdg/raa/[::1]:1234'\n")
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
    ("insecure = perhaps", "line 2: --insecure is true or false"),
    ('insecure = ""', "'insecure' is true or false"),
    ("insecure =", "'insecure =' sets nothing"),
    ("state-dir", "'state-dir' sets nothing"),
    ("[node]", "'[node]' sets nothing"),
    ("node.lease = 1s", "'node.lease' is not a key"),
    ('name = "one', "leaves a quote open"),
    ('name = "one";', "goes on after its closing quote"),
    ("peers = [1235,\nlease = 1s", "line 2: 'peers = [1235, lease = 1s' leaves a list open"),
    ("listen = 1235", "line 2: 'listen' is already '1234'"),
    ("config = other", "command line only"),
    ("check = true", "command line only"),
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
    listed = re.findall(r"^ +(?:-\w, )?--([a-z-]+)", shared_lab.run("raa", "--help").out, re.MULTILINE)
    keys = set(listed) - {"help", "config", "check"}
    assert len(keys) > 20
    assert "'last' is not a key" in check(shared_lab, "".join(f"{key} = 1\n" for key in [*keys, "last"])).err


def test_the_shipped_file_shows_the_defaults_and_sets_nothing(lab):
    lab.run("raa", "keygen", "secret", check=True)
    shipped = (ROOT / "node/packaging/raa.conf").read_text()
    enabled = re.sub(r"^#(?=\w)(?!join|clients)", "", shipped, flags=re.MULTILINE)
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
