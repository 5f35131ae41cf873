"""The clients for Go and Node.js, each inside a driver that takes the same orders as one JSON argument.

A driver takes `lock` through `nodes` with `token`, and runs the shell line `job` under it. It kills the job
when it is told that the lock is lost. `ttl`, `wait`, `shared`, `limit` and `label` are the lock's options,
and `cancel` ends the wait from outside. `tasks` do all that side by side, `times` times each. After an error
it prints the error's code and text, and exits 1.
"""
import fcntl
import hashlib
import json
import shutil

from .process import BUILD, ROOT

LANGUAGES = ["go", "js"]
OFFLINE = {"GOCACHE": BUILD / "go-cache", "GOPROXY": "off", "GOFLAGS": "-buildvcs=false",
           "GOTOOLCHAIN": "local", "npm_config_offline": "true", "npm_config_update_notifier": "false",
           "NODE_PATH": None}
SOURCES = {"go": ROOT / "node/go", "js": ROOT / "node/js", "drivers": ROOT / "tests/e2e/drivers"}


def build_drivers(lab):
    """Once for each state of the sources, whichever worker comes first."""
    files = sorted(path for folder in SOURCES.values() for path in folder.rglob("*") if path.is_file())
    built = BUILD / "drivers" / hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]
    built.mkdir(parents=True, exist_ok=True)
    with open(built / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (built / "driver").exists():
            how = {"env": OFFLINE | {"npm_config_cache": lab.dir / "npm"}, "check": True, "timeout": 600}
            shutil.copy(SOURCES["drivers"] / "driver.mjs", built)
            lab.run("npm", "pack", shutil.copytree(SOURCES["js"], lab.dir / "js"), **how)
            lab.run("npm", "install", "--prefix", built, *lab.dir.glob("raa-*.tgz"), **how)
            lab.run("go", "build", "-o", built / "driver", cwd=SOURCES["drivers"], **how)
    return {"go": [built / "driver"], "js": ["node", built / "driver.mjs"]}


class Driver:
    def __init__(self, lab, language, group):
        self._lab, self._program = lab, build_drivers(lab)[language]
        self._orders = {"nodes": group.urls, "token": group.token}

    def argv(self, lock, **orders):
        return [*self._program, json.dumps(self._orders | {"lock": lock} | orders)]

    def start(self, lock, env=None, **orders):
        return self._lab.start(*self.argv(lock, **orders), env=env)

    def run(self, lock, **orders):
        """Returns the code of its error, or "" if there was none."""
        done = self.start(lock, **orders)
        assert (done.wait(90), done.err) == (bool(done.out), "")
        return done.out.partition(":")[0]
