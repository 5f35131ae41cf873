#include "node/client/destination.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "common/error.hpp"
#include "common/net/socket_path.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

// `origin` goes before an error, since whoever typed no address would wonder where it came from.
std::vector<Address> addresses_in(const std::string& text, bool is_list, std::string_view origin) try {
    std::vector<Address> addresses = is_list ? parse_addresses({text}) : std::vector<Address>{};
    if (addresses.empty()) addresses = {parse_address(text)};
    return addresses;
} catch (const Failure& failure) {
    throw Failure{failure.code(), fmt::format("{}{}", origin, failure.what())};
}

}  // namespace

Destination destination_of(std::optional<std::string> node, const std::optional<std::string>& key_file,
                           StartBridge start_bridge) {
    const std::string_view origin = node ? "" : "RAA_NODE: ";
    if (!node) {
        const char* variable = std::getenv("RAA_NODE");
        node = variable != nullptr && !trim(variable).empty() ? variable : std::to_string(default_port);
    }
    const std::string text{trim(*node)};
    const bool names_host = lower_case(text).starts_with("tcp://") ||
                            (text.find(':') != std::string::npos && text.find('/') == std::string::npos);
    const bool is_port = text.find_first_not_of("+-0123456789") == std::string::npos;
    // RAA_KEY_FILE may be set on a member too, where a port or a socket still means its own node.
    const std::optional<std::string> path =
        key_file || !names_host ? key_file : net::key_file_from_environment();
    if (!path && !names_host && !is_port) return LocalNode{text};
    if (path && !names_host && text.find('/') != std::string::npos) {
        throw Failure{
            ExitCode::usage,
            fmt::format("a key is for nodes at HOST:PORT, and {} is a socket; leave one of the two out",
                        quote(text))};
    }

    std::vector<Address> addresses = addresses_in(text, names_host || path, origin);
    if (addresses.size() > limits::members)
        throw Failure{
            ExitCode::usage,
            fmt::format("a group has at most {} nodes; name fewer, since one is enough", limits::members)};
    if (path) return RemoteNodes{std::move(addresses), net::ClientKeyFile{*path}, start_bridge};
    const Address& first = addresses.front();
    if (addresses.size() == 1 && (first.host == "localhost" || first.host == "::1"))
        return LocalNode{first.port};
    throw Failure{
        ExitCode::usage,
        fmt::format("without a key, a client talks to the node on its own host, and {} names {}; give a key "
                    "with --key-file or RAA_KEY_FILE, or the local node's port, such as {}",
                    quote(text), addresses.size() == 1 ? "a host" : "several", first.port)};
}

}  // namespace raa
