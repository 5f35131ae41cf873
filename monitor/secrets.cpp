#include "monitor/secrets.hpp"

#include <algorithm>

#include "common/net/resolver.hpp"

namespace raa::monitor {
namespace {

bool is_on_loopback(const Address& node) {
    return std::ranges::any_of(net::resolve(node).endpoints, &net::Endpoint::loopback);
}

}  // namespace

std::variant<net::Secrets, net::ClientKeyFile> secrets_for(const Options& options) {
    if (options.insecure) return net::Secrets{};
    if (options.key_file) return net::ClientKeyFile{*options.key_file};
    net::Secrets secrets = net::load_secret(options.secret_file);
    if (options.also_secret_file) net::add_second_secret(secrets, *options.also_secret_file);
    if (!secrets.empty()) return secrets;
    if (const std::optional<std::string> key_file = net::key_file_from_environment())
        return net::ClientKeyFile{*key_file};
    // As for a node: a group that listens beyond loopback never has the user's own secret.
    if (is_on_loopback(options.nodes.front())) return net::Secrets{net::user_secret()};
    return net::Secrets{};
}

}  // namespace raa::monitor
