"""Checks that every #include in the given files points down the layers. `.ci/run lint` runs it."""
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath


def stack(base: str, *layers: str) -> dict[str, list[str]]:
    return {upper: [lower] for lower, upper in pairwise([base, *layers])}


CORE = ["base", "transport", "membership", "registers", "mutex", "locks", "calls", "services"]
# Each folder under services is a layer of its own: no service may include another, except as said below.
SERVICES = [f"node/core/services/{folder.name}"
            for folder in (Path(__file__).parents[1] / "node/core/services").iterdir() if folder.is_dir()]

# Each layer may include itself, these, and all that these may. A file is in the nearest folder named here.
RESTS_ON: dict[str, list[str]] = {
    "common": [],
    **stack("common", "common/clock", "common/text", "common/protocol", "common/codec", "common/net"),
    "common/options": ["common/text"],
    "common/metrics": ["common/net"],
    **stack("common/protocol", *(f"node/core/{part}" for part in CORE)),
    **{service: ["node/core/services"] for service in SERVICES},
    # These two read the claims of all members, which they get from the census of status.
    "node/core/services/watch": ["node/core/services/status"],
    "node/core/services/deadlock": ["node/core/services/status"],
    "node/core": SERVICES,
    **stack("node/core", "node/show", "node/http"),
    "node/server": ["node/http", "node/client", "common/metrics"],  # the demo loop is a client
    **stack("common/net", "node/client", "node/job"),
    "node/cli": ["node/server", "node/job", "common/options"],
    **stack("node/core/mutex", *(f"node/lab/{part}" for part in ["view", "stage", "search"])),
    "node/lab/grade": ["node/lab/search", "common/net"],
    "node/lab/cli": ["node/lab/grade", "common/options"],
    "node/lab/starter": [],
    "monitor/model": ["common/protocol"],
    "monitor/feed": ["monitor/model", "common/net"],
    "monitor/view": ["monitor/feed", "common/metrics"],
    "monitor": ["monitor/view", "common/options"],
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def layer_of(path: str) -> str | None:
    return next((str(folder) for folder in PurePosixPath(path).parents if str(folder) in RESTS_ON), None)


def within_reach(layer: str) -> set[str]:
    return {layer}.union(*map(within_reach, RESTS_ON[layer]))


def faults(path: str, text: str) -> Iterator[str]:
    r"""What is wrong with one file.

    >>> def check(path, header):
    ...     print(*faults(path, f'#pragma once\n#include {header}'), end="")
    >>> check("node/core/locks/a.cpp", '"common/text/b.hpp"')
    >>> check("monitor/view/diagram/a.cpp", '"page.inc"')
    >>> check("common/text/a.cpp", '"common/protocol/b.hpp"')
    common/text/a.cpp:2: common/text may not include common/protocol/b.hpp; move what both need down
    >>> check("node/core/base/a.cpp", '"node/core/node.hpp"')  # doctest: +ELLIPSIS
    node/core/base/a.cpp:2: node/core/base may not include node/core/node.hpp; ...
    >>> check("node/core/services/once/a.cpp", '"node/core/services/service.hpp"')
    >>> check("node/core/services/members/a.cpp", '"node/core/services/once/b.hpp"')  # doctest: +ELLIPSIS
    node/core/services/members/a.cpp:2: node/core/services/members may not include node/core/services/once/...
    >>> check("node/core/node.cpp", '<common/codec/b.hpp>')  # doctest: +ELLIPSIS
    node/core/node.cpp:2: node/core may not include common/codec/b.hpp; ...
    >>> check("node/cli/a.cpp", '"monitor/model/b.hpp"')  # doctest: +ELLIPSIS
    node/cli/a.cpp:2: node/cli may not include monitor/model/b.hpp; ...
    >>> check("monitor/main.cpp", '"tests/sim/b.hpp"')  # doctest: +ELLIPSIS
    monitor/main.cpp:2: monitor may not include tests/sim/b.hpp; ...
    >>> check("common/text/a.cpp", '"../net/b.hpp"')
    common/text/a.cpp:2: name ../net/b.hpp by its path from the top
    >>> check("node/new/a.cpp", "<string>")
    node/new/a.cpp: its folder is in no layer; add it to .ci/layers.py
    """
    layer = layer_of(path)
    if layer is None:
        yield f"{path}: its folder is in no layer; add it to .ci/layers.py"
        return
    for number, line in enumerate(text.splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = match[1]
        if header.startswith(("common/", "node/", "monitor/", "tests/")):
            if layer_of(header) not in within_reach(layer):
                yield f"{path}:{number}: {layer} may not include {header}; move what both need down"
        elif '"' in match[0] and "/" in header and not header.startswith("raa/"):
            yield f"{path}:{number}: name {header} by its path from the top"


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit("usage: layers.py FILE...")
    sys.exit("\n".join(fault for path in sys.argv[1:] for fault in faults(path, Path(path).read_text())) or 0)
