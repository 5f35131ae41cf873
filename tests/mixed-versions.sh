#!/usr/bin/env bash
# Builds the first release in build/released, and tests it beside build/ or RAA_BUILD. Arguments go to pytest.
set -euo pipefail
root=$(readlink -f "$(dirname "$(readlink -f "$0")")/..")
release=a7498f3

if [[ ! -x ${RAA_BUILD:-$root/build}/raa ]]; then
    echo "${0##*/}: there is no build to test; run ./launch.sh test first" >&2
    exit 66
fi
if [[ -z ${RAA_RELEASED_BUILD:-} ]]; then
    sources=$root/build/released
    mkdir -p "$sources"
    git -C "$root" archive "$release" | tar -x -C "$sources"
    export RAA_RELEASED_BUILD=$sources/build
    cmake -S "$sources" -B "$RAA_RELEASED_BUILD" -G Ninja --log-level=WARNING -DBUILD_TESTING=OFF
    cmake --build "$RAA_RELEASED_BUILD" --parallel "$(nproc)"
fi
exec /usr/bin/python3 -B -m pytest -q -n 4 "$root/tests/e2e/test_mixed_versions.py" "$@"
