#include "node/cli/node_options.hpp"

#include <fmt/format.h>

#include "common/net/private_directory.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "common/version.hpp"
#include "node/cli/node_addresses.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr int events_port_distance = 1000;

Failure usage(const std::string& text) {
    return {ExitCode::usage, text};
}

std::uint16_t events_port(const NodeArguments& typed, std::uint16_t listening) {
    const int usual = listening + events_port_distance;
    if (!typed.events && usual > UINT16_MAX) {
        throw usage(fmt::format("the port for events would be {}, which is past 65535; run: {}", usual,
                                typed.line_with("--events", "0")));
    }
    const std::uint16_t port = typed.events.value_or(static_cast<std::uint16_t>(usual));
    if (port == listening)
        throw usage(fmt::format("--events and -l are both port {}; give events another, or 0 for any", port));
    return port;
}

void check_combinations(const NodeArguments& typed) {
    if (!typed.listen) {
        // One address alone is most likely the node's own.
        const bool own = parse_addresses(typed.peers).size() == 1 &&
                         typed.peers.back() == typed.words.back() &&
                         parse_address(typed.peers.back()).host == "localhost";
        NodeArguments rest = typed;
        if (own) rest.words.pop_back();
        throw usage(fmt::format("a node needs a port to listen on; run: {}",
                                rest.line_with("--listen", own ? typed.peers.back() : "1234", "-l")));
    }
    if (typed.serve && (typed.hold || typed.rest)) {
        throw usage(
            "--hold and --rest set the loop, which `raa serve` does not run; leave them out, or leave out "
            "`serve`");
    }
    if (typed.join && typed.options.node.new_group)
        throw usage(
            "--join and --new-group contradict each other; to form a new group, list its members as peers");
    const auto refuse_both = [](bool both, std::string_view pair) {
        if (both) throw usage(fmt::format("{} contradict each other; give one of them", pair));
    };
    refuse_both(typed.options.state_dir && typed.ephemeral, "--state-dir and --ephemeral");
    refuse_both(typed.verbose && typed.quiet, "-v and -q");
    refuse_both(typed.secret_file && typed.insecure, "--secret-file and --insecure");
    refuse_both(typed.also_secret_file && typed.insecure, "--also-secret-file and --insecure");
    if (typed.serve && typed.options.node.settings.algorithm == Algorithm::none) {
        throw usage(
            "-a none excludes nobody, so `raa serve` refuses it; leave out `serve` to see the monitor's "
            "alarm");
    }
}

void check_delays(const server::Options& options) {
    const NodeConfig& node = options.node;
    options.delay.check_against(node.settings.lease);
    if (node.min_delay * server::delays_per_lease <= node.settings.lease) return;
    throw usage(
        fmt::format("--min-delay: no link that keeps a lease of {} is as slow as {}; give no more than the "
                    "quickest message takes",
                    exactly(node.settings.lease), exactly(node.min_delay)));
}

std::optional<server::HttpOptions> http_options(const NodeArguments& typed) {
    if (typed.tls_cert.has_value() != typed.tls_key.has_value())
        throw usage("--tls-cert and --tls-key go together; give both, even if one file holds both");
    if (!typed.http) {
        if (!typed.tls_cert && !typed.http_behind_proxy) return std::nullopt;
        throw usage(fmt::format("{} is for the HTTP API; add --http [HOST:]PORT, or leave it out",
                                typed.tls_cert ? "--tls-cert" : "--http-behind-proxy"));
    }
    if (!typed.options.clients_file) {
        throw usage(
            fmt::format("--http serves only callers with a token; make one with `raa keygen --client NAME "
                        "--http FILE >>clients`, and run: {}",
                        typed.line_with("--clients", "clients")));
    }
    if (typed.tls_cert) return server::HttpOptions{*typed.http, {{*typed.tls_cert, *typed.tls_key}}};
    if (typed.http->loopback() || typed.http_behind_proxy) return server::HttpOptions{*typed.http};
    throw usage(
        fmt::format("tokens would travel to {} in the clear; give --tls-cert and --tls-key, or "
                    "--http-behind-proxy if only a proxy that adds TLS can reach it",
                    typed.http->text()));
}

void check_ports(const server::Options& options) {
    std::map<std::uint16_t, std::string_view> uses{{options.listen.port, "its peers"},
                                                   {options.events_port, "monitors"}};
    const auto claim = [&](std::string_view option, std::uint16_t port) {
        if (const auto [use, free] = uses.emplace(port, option); !free) {
            throw usage(fmt::format("{} has port {}, which the node uses for {}; give it another", option,
                                    port, use->second));
        }
    };
    if (options.metrics) claim("--metrics", options.metrics->port);
    if (options.http) claim("--http", options.http->endpoint.port);
}

void set_keys(const NodeArguments& typed, server::Options& options) {
    net::Secrets& secrets = options.secrets;
    if (!typed.insecure) secrets = net::load_secret(typed.secret_file);
    if (typed.also_secret_file) net::add_second_secret(secrets, *typed.also_secret_file);
    if (options.clients_file && !options.http && secrets.empty())
        throw usage(
            "--clients needs the group's secret, by which clients know a node; give --secret-file too");
    if (options.clients_file)
        options.clients =
            net::parse_client_list(net::read_client_list(*options.clients_file), *options.clients_file);
    if (typed.insecure) return;

    // No other host has this user's secret, so it serves only on loopback.
    if (secrets.empty() && !options.listen.loopback()) {
        throw usage(fmt::format(
            "anybody who reaches {} could take or break locks; add --insecure to allow that, or copy one "
            "FILE from `raa keygen FILE` to every host and run: {}",
            options.listen.text(), typed.line_with("--secret-file", "FILE")));
    }
    if (secrets.empty() && typed.check && !net::has_user_secret()) return;  // a check writes nothing
    if (secrets.empty()) secrets = {net::user_secret()};
    options.node.fingerprints.secret = secrets.front().fingerprint;
    if (secrets.size() > 1) options.node.fingerprints.also_secret = secrets.back().fingerprint;
}

server::Verbosity verbosity_of(const NodeArguments& typed) {
    if (typed.quiet) return server::Verbosity::problems;
    if (typed.verbose) return server::Verbosity::messages;
    return typed.serve ? server::Verbosity::membership : server::Verbosity::locks;
}

}  // namespace

server::Options node_options(const NodeArguments& typed) {
    check_combinations(typed);
    check_delays(typed.options);
    server::Options options = typed.options;
    options.verbosity = verbosity_of(typed);
    if (!typed.serve) options.loop = server::LoopTimes{typed.hold.value_or(2s), typed.rest.value_or(5s)};

    NodeConfig& node = options.node;
    node.version = release_version();
    node.retention = typed.serve && !typed.no_retention;  // the loop always asks, so that it can be watched
    node.join = typed.join.has_value();
    if (typed.ephemeral || (!typed.serve && !options.state_dir)) node.settings.ephemeral = true;

    const NodeAddresses addresses = resolve_addresses(typed, node.settings.size);
    node.address = addresses.own;
    node.peers = addresses.peers;
    if (node.name.empty()) node.name = clip(node.address.text(), limits::name_bytes);
    if (!options.state_dir && !node.settings.ephemeral)
        options.state_dir = user_state_directory() / node.address.text();
    options.history_bytes = typed.history_bytes.value_or((options.state_dir ? 32 : 1) * limits::mib);
    options.listen = addresses.listen;
    options.events_port = events_port(typed, options.listen.port);
    options.http = http_options(typed);
    check_ports(options);

    set_keys(typed, options);
    return options;
}

}  // namespace raa::cli
