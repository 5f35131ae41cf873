#include "node/cli/check_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/node.hpp"
#include "node/server/state_directory.hpp"

namespace raa::cli {
namespace {

// A node is pure, and refuses a state that does not fit as it is made. So one that is never run can tell.
void check_stored_group(NodeConfig config, const std::string& directory) {
    config.stored = server::check_state_directory(directory);
    if (!config.stored || !config.stored->agreement) return;
    // Under --join, the settings that were not given are the stored ones.
    if (config.join) config.settings = config.stored->agreement->settings;
    const Node unused{std::move(config), host_now()};
}

}  // namespace

void check_node(const server::Options& options) {
    const net::Endpoint& listen = options.listen;
    if (!listen.wildcard() && !net::is_this_host(listen)) {
        throw Failure{
            ExitCode::unavailable,
            fmt::format("cannot listen on {}: this host has no such address; use one of its own, or "
                        "0.0.0.0",
                        listen.text())};
    }
    if (options.http && options.http->tls)
        const server::Certificate unused{*options.http->tls, options.http->tls->read()};
    if (options.state_dir) check_stored_group(options.node, *options.state_dir);

    std::string secrets;
    for (const net::Secret& secret : options.secrets) {
        secrets += (secrets.empty() ? ", with the secret " : ", also ") + secret.fingerprint;
    }
    const std::string state =
        options.state_dir ? "; its state goes in " + quote(*options.state_dir) : "; it is ephemeral";
    if (options.verbosity == server::Verbosity::problems) return;
    std::set<std::string> sorted;  // so that the lines of two hosts can be compared
    for (const Address& peer : options.node.peers) sorted.insert(peer.text());
    const std::string peers =
        sorted.empty() ? "" : fmt::format("; it is given the peers {}", fmt::join(sorted, ", "));
    const Settings& settings = options.node.settings;
    if (options.node.join) {
        return fmt::print("the options are valid: {} would join its peers' group{}{}{}\n",
                          options.node.address.text(), secrets, peers, state);
    }
    fmt::print("the options are valid: {} would run {} in the group {} of {}, with a lease of {}{}{}{}\n",
               options.node.address.text(), name_of(settings.algorithm), quote(settings.group), settings.size,
               exactly(settings.lease), secrets, peers, state);
}

}  // namespace raa::cli
