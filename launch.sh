#!/usr/bin/env bash
# From a fresh Debian 12 or 13 to a running group, the tests or the benchmark.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/packages.sh
source "$root/tests/packages.sh"

demo_packages=(python3)
products=(raa raa-monitor raa-lab raa_client raa_man_pages)

usage() {
    cat <<'END'
Usage: ./launch.sh [DEMO] [OPTION...]
       ./launch.sh build | package | test [CTEST OPTION...] | bench [OPTION...]

Each installs the packages that it lacks, and builds what it needs.
`build` makes ./raa, ./raa-monitor, and ./raa-lab, which steps, checks and grades
the algorithms. `package` makes a .deb of the same build.

  demo               nodes take turns under the monitor (the default)
  contention         every node always wants the lock
  overlap            nodes with no algorithm set off the monitor's alarm
  crash              a killed node stalls the paper's algorithm, or is passed over
  compare            each algorithm's messages, waiting, hand-over and fairness
  producer-consumer  items cross a ring that two eventcounts guard
  clocks             false physical clocks converge
  checkpoint         a consistent global state is saved under contention

Options of a demo:
  -n N, -a ALGORITHM      how many nodes, and which algorithm
  --duration D            how long to run
  --hold D, --rest D      how long a node stays in the lock, and away from it
  --delay D, --jitter D   hold each message this long, and up to that much longer
  -v, --explain           tell every message; tell the run in sentences
  --html FILE, --record FILE, --shiviz FILE
                          leave a diagram, a recording or a ShiViz log
  --port PORT             use the free ports from here on
  --slots N               producer-consumer: the size of the ring
  --min-delay D           clocks: what a clock adds to a message's time

Examples:
  ./launch.sh contention -n 7 -a maekawa --duration 10s --html run.html
  ./launch.sh contention -n 3 --delay 300ms --explain
END
}

# build TARGET...: waits for any other launch.sh that is building, since CMake does not.
build() (
    mkdir -p "$root/build"
    exec 9>"$root/build/launch.lock"
    flock 9
    local testing=ON
    if command -v dpkg-query >/dev/null && ! is_installed catch2; then testing=OFF; fi
    say "building in $root/build"
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/build" --log-level=WARNING -DBUILD_TESTING=$testing \
        -DRAA_PRECOMPILE=ON ${RAA_WERROR:+"-DRAA_WERROR=$RAA_WERROR"} >&2
    cmake --build "$root/build" --parallel "$(nproc)" --target "$@" >&2
    install "$root/build/raa" "$root/build/raa-monitor" "$root"
)

command=demo
if [[ ${1:--} != -* ]]; then
    command=$1
    shift
fi
if [[ $command == help || ($command != bench && " $* " =~ \ (-h|--help)\ ) ]]; then
    usage
    exit
fi

case $command in
build)
    install_packages "${build_packages[@]}"
    build "${products[@]}"
    install "$root/build/raa-lab" "$root"
    say "built $root/raa, $root/raa-monitor and $root/raa-lab"
    ;;
package)
    install_packages "${build_packages[@]}" dpkg-dev file
    build "${products[@]}"
    (cd "$root/build" && cpack >&2)
    say "built $(ls "$root"/build/raa_*.deb)"
    ;;
test)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    # Debian 13 gives it a package of its own.
    package=$(apt-cache pkgnames promtool 2>/dev/null | grep -x promtool || echo prometheus)
    unpack_program promtool "$package" "$root/build/tools"
    build all
    # One more than the cores, since the tests on real processes mostly wait.
    exec ctest --test-dir "$root/build" --output-on-failure --no-tests=error --parallel $(($(nproc) + 1)) "$@"
    ;;
bench)
    install_packages "${build_packages[@]}"
    build raa raa-monitor
    exec "$root/tests/bench/run" "$@"
    ;;
demo | contention | overlap | crash | compare | producer-consumer | clocks | checkpoint)
    install_packages "${build_packages[@]}" "${demo_packages[@]}"
    build raa raa-monitor
    exec python3 -B "$root/tests/demos" "$command" "$@"
    ;;
*)
    say "there is no command '$command'; ./launch.sh --help lists them"
    exit 64
    ;;
esac
