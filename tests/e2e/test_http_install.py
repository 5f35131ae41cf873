"""The clients for Go and Node.js, installed as the manual says, run the manual's examples. So does bash."""
import os
import re
import shutil
import signal

import pytest

from harness import BUILD, ROOT
from harness.api import http_group
from harness.languages import OFFLINE
from harness.pages import Page

pytestmark = pytest.mark.xdist_group("computing")

PAGE = Page("docs/manual/http.md")
GIT = "git -c user.name=a -c user.email=a@a.test"


@pytest.fixture(scope="module")
def group(shared_lab):
    return http_group(shared_lab, 1, lease="4s")


@pytest.fixture
def shell(lab, group):
    """Runs lines in an empty project, beside `clone`, which is a repository with both clients."""
    for folder in ("node/go", "node/js"):
        shutil.copytree(ROOT / folder, lab.dir / "clone" / folder)
    (project := lab.dir / "project").mkdir()
    (project / "shop.token").write_text(group.token + "\n")
    for language, file in [("go", "main.go"), ("js", "main.mjs"), ("js", "main.mts")]:
        [example] = PAGE.blocks(language)
        (project / file).write_text(re.sub(r"https://\w+:8443", group.urls[0], example.text))
    env = OFFLINE | {"npm_config_cache": lab.dir / "npm", "GOPATH": lab.dir / "go", "HOME": lab.dir,
                     "GOFLAGS": "-modcacherw -buildvcs=false"}

    def run(lines):
        return lab.run("sh", "-ec", lines, cwd=project, env=env, check=True, timeout=600).out

    run(f"cd ../clone; git init -qb main; git add .; {GIT} commit -qm a")
    return run


@pytest.mark.parametrize("ends", ["exit", "sleep 600"])
def test_the_script_leaves_nothing_running_when_it_releases(lab, group, name, ends):
    (lab.dir / "token").write_text(group.token)
    job = lab.start("bash", "-c", PAGE.blocks("bash")[0].text, "with-lock", name, 600, "sh", "-c",
                    f"exec 9>inside; flock 9; sleep 600 & echo inside; {ends}",
                    env={"URLS": group.urls[0], "TOKEN_FILE": "token", "no_proxy": "*"})
    job.wait_for("inside")
    if ends != "exit":
        os.kill(job.pid, signal.SIGTERM)
    assert group[0].client("lock", name, "flock", "-n", lab.dir / "inside", "true").code == 0


def test_go_from_the_installed_package(shell):
    shell(f"cmake --install {BUILD} --prefix ../installed; rm -r ../clone")
    assert re.search("writing with token [1-9]", shell(
        "go mod init shop; go mod edit -replace raa=../installed/share/gocode/src/raa; go get raa; go run ."))


def test_go_from_a_git_url(shell):
    assert re.search("writing with token [1-9]", shell("""
        git config --global url.file://$HOME/clone.insteadOf https://git.test/raa
        export GOPRIVATE=git.test GOPROXY=direct GIT_ALLOW_PROTOCOL=file:https
        go mod init shop; go mod edit -replace raa=git.test/raa.git/node/go@main; go mod tidy; go run ."""))


def test_node_from_a_packed_file_with_its_types(shell):
    shell("echo {} >package.json; npm pack ../clone/node/js; rm -r ../clone; npm install ./raa-*.tgz")
    assert re.search("writing with token [1-9]", shell("node main.mjs"))
    shell("""echo 'declare module "node:fs";' >fs.d.ts
        sed 's/ttl: /ttl: "" + /' main.mts >wrong.mts""")
    check = "tsc --noEmit --strict --target es2022 --module node16 fs.d.ts"
    shell(f"{check} main.mts")
    assert "not assignable to type 'number" in shell(f"{check} wrong.mts || true")


def test_node_from_a_git_url(shell):
    assert re.search("writing with token [1-9]", shell(f"""
        {GIT} -C ../clone subtree split --prefix node/js --branch js
        echo {{}} >package.json; npm install git+file://$HOME/clone#js; node main.mjs"""))
