// raa-bridge, the helper program that has a remote command's connections.
#include <cstdio>

#include "common/error.hpp"
#include "node/cli/helpers.hpp"
#include "node/client/bridge.hpp"

int main() try {
    using namespace raa;
    const std::optional<Packet> first = SocketLine{Descriptor{dup(cli::bridge_line)}}.take();
    if (!first) throw Failure{ExitCode::usage, "only raa starts this program; see `raa --help`"};
    const std::string path = first->bytes.substr(0, first->bytes.find('\0'));
    const net::ClientKeyFile key{path, net::parse_client_key(first->bytes.substr(path.size() + 1), path)};

    // Whoever reads the command's output must not wait for this process to end.
    const int nothing = open("/dev/null", O_RDWR);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, standard);
    run_bridge(Descriptor{cli::bridge_line}, key);
    _exit(0);
} catch (const std::exception& error) {
    std::fprintf(stderr, "raa-bridge: %s\n", error.what());
    return raa::raw(raa::ExitCode::usage);
}
