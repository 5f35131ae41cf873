# shellcheck shell=bash
# Getting Debian's packages, for launch.sh, the benchmark and the CI. Source it.

# shellcheck disable=SC2034  # for those who source this
build_packages=(g++ cmake ninja-build pkg-config libzmq3-dev libsodium-dev cppzmq-dev libmsgpack-cxx-dev libmicrohttpd-dev
    libfmt-dev nlohmann-json3-dev libsimdjson-dev libncurses-dev prometheus-cpp-dev libutfcpp-dev zlib1g-dev
    libcli11-dev libsqlite3-dev libgnutls28-dev)

# shellcheck disable=SC2034
test_packages=(catch2 python3-pytest python3-pytest-xdist python3-psutil python3-msgpack python3-zmq
    python3-selenium chromium chromium-driver librsvg2-bin tmux iproute2 nftables procps sqlite3 tcpdump dpkg-dev
    file lintian spin curl jq git python3-pip python3-venv faketime tzdata python3-eventlet python3-gevent
    python3-gunicorn python3-markdown-it python3-jsonschema python3-yaml openssl golang-go node-typescript)
# A Node.js from its makers has npm in it, and conflicts with Debian's.
command -v npm >/dev/null || test_packages+=(npm)

say() { echo "${0##*/}: $*" >&2; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "there is no apt-get, so make sure that you have your system's form of: $*"
        return
    fi
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    if ! as_root true; then
        say "that needs root; have this run, then try again: apt-get install ${missing[*]}"
        exit 77
    fi
    as_root apt-get update -q >&2 || say "could not update every package list; trying with the old ones"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# unpack_program PROGRAM PACKAGE DIRECTORY: puts PROGRAM on the PATH, from a package whose installation would
# start a service.
unpack_program() {
    local program=$1 package=$2 directory=$3
    export PATH=$PATH:$directory/usr/bin
    if command -v "$program" >/dev/null || ! command -v apt-get >/dev/null; then return; fi
    say "unpacking $package into $directory for $program"
    mkdir -p "$directory"
    (
        cd "$directory" || exit
        apt-get download -qq "$package" || { as_root apt-get update -q && apt-get download -qq "$package"; }
        dpkg-deb --extract "$package"_*.deb .
        rm "$package"_*.deb
    ) >&2
}
