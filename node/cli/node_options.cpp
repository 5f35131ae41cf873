#include "node/cli/node_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "common/metrics/http.hpp"
#include "common/net/private_directory.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "common/version.hpp"
#include "node/cli/node_addresses.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr int events_port_distance = 1000;
constexpr double largest_drift_ppm = 500'000;

Failure usage(const std::string& text) {
    return {ExitCode::usage, text};
}

// The option's value or its default. An error names the option.
template <class Value>
Value value_of(std::string_view option, const NodeArguments::Text& text, const auto& parse, Value otherwise) {
    try {
        return text ? Value{parse(*text)} : std::move(otherwise);
    } catch (const Failure& failure) {
        throw Failure{failure.code(), fmt::format("{}: {}", option, failure.what())};
    }
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+')) text.remove_prefix(1);
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return number;
}

std::uint8_t parse_size(std::string_view text) {
    const std::uint8_t size = number_in<std::uint8_t>(text).value_or(0);
    if (size >= 1 && size <= limits::members) return size;
    throw usage(
        fmt::format("{} is not a group's size; give a number from 1 to {}", quote(text), limits::members));
}

Algorithm parse_algorithm(std::string_view text) {
    std::string name = lower_case(trim(text));
    std::ranges::replace(name, '_', '-');
    const auto known = names(Algorithm{});
    const auto* found = std::ranges::find(known, name);
    if (found != known.end()) return static_cast<Algorithm>(found - known.begin());
    throw usage(fmt::format("{} is not an algorithm; choose from {}", quote(text), fmt::join(known, ", ")));
}

Duration parse_lease(std::string_view text) {
    const Duration lease = parse_duration(text);
    if (lease >= shortest_lease && lease <= longest_lease) return lease;
    throw usage(fmt::format("{} is out of range; give a lease from {} to {}h", quote(text),
                            exactly(shortest_lease), longest_lease / 1h));
}

Duration parse_patience(std::string_view text) {
    if (lower_case(trim(text)) == "never") return endless_patience;
    try {
        return parse_duration(text);
    } catch (const Failure& failure) {
        throw usage(fmt::format("{}; or give never, to wait for every reply", failure.what()));
    }
}

double parse_drift(std::string_view text) {
    const std::optional<double> drift = number_in<double>(text);
    if (drift && std::abs(*drift) <= largest_drift_ppm) return *drift;
    throw usage(fmt::format("{} is not a drift; give parts per million from -{} to {}", quote(text),
                            largest_drift_ppm, largest_drift_ppm));
}

std::string parse_name(const std::string& text) {
    check_name(text, "a name");
    return text;
}

std::optional<std::string> parse_path(const std::string& text) {
    if (text.empty()) throw usage("the path is empty; give one, or leave the option out");
    return text;
}

// "32M", "32 MiB", "512k", or a number of bytes.
std::uint64_t parse_history_size(std::string_view text) {
    constexpr std::uint64_t least = 64 * limits::kib;
    constexpr std::uint64_t most = 1024 * limits::mib;
    const std::string size = lower_case(trim(text));
    const std::size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
    const std::optional<std::uint32_t> number = number_in<std::uint32_t>(size.substr(0, digits));
    const std::string_view unit = trim(std::string_view{size}.substr(digits));
    std::uint64_t factor = 1;
    for (const std::string prefix : {"", "k", "m", "g"}) {
        if (number && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib")) {
            const std::uint64_t bytes = *number * factor;
            if (bytes == 0 || (bytes >= least && bytes <= most)) return bytes;
        }
        factor *= limits::kib;
    }
    throw usage(
        fmt::format("{} is not a size from 64K to 1G; give one like 32M, or 0 for none", quote(text)));
}

server::LogFormat log_format_of(const NodeArguments& typed) {
    if (wants_json_log(typed)) return server::LogFormat::json;
    if (typed.log_format && lower_case(trim(*typed.log_format)) != "text")
        throw usage(
            fmt::format("--log-format: {} is not a format; choose text or json", quote(*typed.log_format)));
    return typed.serve ? server::LogFormat::dated : server::LogFormat::brief;
}

std::optional<net::Endpoint> parse_metrics(const std::string& text) {
    return metrics::endpoint_of(parse_address(text));
}

std::uint16_t events_port(const NodeArguments& typed, std::uint16_t listening) {
    const int usual = listening + events_port_distance;
    if (!typed.events && usual > UINT16_MAX) {
        throw usage(fmt::format("the port for events would be {}, which is past 65535; run: {}", usual,
                                typed.line_with("--events", "0")));
    }
    const auto parse = [](std::string_view text) {
        return trim(text) == "0" ? std::uint16_t{0} : parse_port(text);
    };
    const std::uint16_t port = value_of("--events", typed.events, parse, static_cast<std::uint16_t>(usual));
    if (port == listening)
        throw usage(fmt::format("--events and -l are both port {}; give events another, or 0 for any", port));
    return port;
}

// A line is in plain sight, but in a file an error must say which key to look at.
void check_addresses_by_name(const NodeArguments& typed) {
    value_of("--listen", typed.listen, parse_address, Address{});
    value_of("--advertise", typed.advertise, parse_address, Address{});
    const auto parse_list = [](const std::string& list) { return parse_addresses({list}); };
    for (const std::string& list : typed.peers) value_of<std::vector<Address>>("peers", list, parse_list, {});
}

void check_combinations(const NodeArguments& typed) {
    if (!typed.listen) {
        // A word that is no address is the better thing to name. One address alone is most likely the node's.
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
    if (typed.join && typed.new_group)
        throw usage(
            "--join and --new-group contradict each other; to form a new group, list its members as peers");
    if (typed.state_dir && typed.ephemeral)
        throw usage("--state-dir and --ephemeral contradict each other; give one of them");
    if (typed.verbose && typed.quiet) throw usage("-v and -q contradict each other; give one of them");
    if (typed.secret_file && typed.insecure)
        throw usage("--secret-file and --insecure contradict each other; give one of them");
    if (typed.also_secret_file && typed.insecure)
        throw usage("--also-secret-file and --insecure contradict each other; give one of them");
}

Settings settings_of(const NodeArguments& typed) {
    Settings settings;
    settings.group = value_of("--group", typed.group, parse_name, settings.group);
    settings.size = value_of(typed.config ? "--nodes" : "-n", typed.nodes, parse_size, settings.size);
    settings.algorithm =
        value_of(typed.config ? "--algorithm" : "-a", typed.algorithm, parse_algorithm, settings.algorithm);
    settings.lease = value_of<Duration>("--lease", typed.lease, parse_lease, typed.serve ? 10s : 3s);
    if (typed.ephemeral || (!typed.serve && !typed.state_dir)) settings.ephemeral = true;
    if (typed.serve && settings.algorithm == Algorithm::none) {
        throw usage(
            "-a none excludes nobody, so `raa serve` refuses it; leave out `serve` to see the monitor's "
            "alarm");
    }
    return settings;
}

void set_delays(const NodeArguments& typed, server::Options& options) {
    NodeConfig& node = options.node;
    options.delay = {value_of<Duration>("--delay", typed.delay, parse_duration, 0s),
                     value_of<Duration>("--jitter", typed.jitter, parse_duration, 0s)};
    options.delay.check_against(node.settings.lease);
    node.min_delay = value_of("--min-delay", typed.min_delay, parse_duration, node.min_delay);
    if (node.min_delay * server::delays_per_lease <= node.settings.lease) return;
    throw usage(
        fmt::format("--min-delay: no link that keeps a lease of {} is as slow as {}; give no more than the "
                    "quickest message takes",
                    exactly(node.settings.lease), exactly(node.min_delay)));
}

void set_keys(const NodeArguments& typed, server::Options& options) {
    net::Secrets& secrets = options.secrets;
    if (!typed.insecure) secrets = net::load_secret(typed.secret_file);
    if (typed.also_secret_file) net::add_second_secret(secrets, *typed.also_secret_file);
    options.clients_file = value_of<NodeArguments::Text>("--clients", typed.clients, parse_path, {});
    if (options.clients_file && secrets.empty())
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

bool wants_json_log(const NodeArguments& typed) {
    return typed.log_format && lower_case(trim(*typed.log_format)) == "json";
}

server::Options node_options(const NodeArguments& typed) try {
    if (typed.config) check_addresses_by_name(typed);
    check_combinations(typed);
    server::Options options{.socket_group = typed.socket_group, .verbosity = verbosity_of(typed)};
    options.socket_path = value_of<NodeArguments::Text>("--socket", typed.socket, parse_path, {});
    options.log_format = log_format_of(typed);
    options.metrics = value_of<std::optional<net::Endpoint>>("--metrics", typed.metrics, parse_metrics, {});

    NodeConfig& node = options.node;
    node.version = release_version();
    node.settings = settings_of(typed);
    if (!typed.serve) {
        options.loop = server::LoopTimes{value_of<Duration>("--hold", typed.hold, parse_duration, 2s),
                                         value_of<Duration>("--rest", typed.rest, parse_duration, 5s)};
    }
    node.retention = typed.serve && !typed.no_retention;  // the loop always asks, to be watched
    node.patience = value_of("--patience", typed.patience, parse_patience,
                             typed.serve ? usual_patience : endless_patience);
    node.new_group = typed.new_group;
    node.join = typed.join.has_value();
    options.given = {typed.group.has_value(), typed.algorithm.has_value(), typed.lease.has_value()};
    node.clock_offset = value_of<Duration>("--clock-offset", typed.clock_offset, parse_signed_duration, 0s);
    node.clock_drift_ppm = value_of("--clock-drift", typed.clock_drift, parse_drift, 0.0);
    set_delays(typed, options);

    const NodeAddresses addresses = settle_addresses(typed, node.settings.size);
    node.address = addresses.own;
    node.peers = addresses.peers;
    node.name = value_of("--name", typed.name, parse_name, clip(node.address.text(), limits::name_bytes));
    options.state_dir = value_of<NodeArguments::Text>("--state-dir", typed.state_dir, parse_path, {});
    if (!options.state_dir && !node.settings.ephemeral)
        options.state_dir = user_state_directory() / node.address.text();
    options.history_bytes = value_of<std::uint64_t>("--history-size", typed.history_size, parse_history_size,
                                                    (options.state_dir ? 32 : 1) * limits::mib);
    options.listen = addresses.listen;
    options.events_port = events_port(typed, options.listen.port);
    if (options.metrics &&
        (options.metrics->port == options.listen.port || options.metrics->port == options.events_port)) {
        throw usage(fmt::format("--metrics has port {}, which the node uses for {}; give it another",
                                options.metrics->port,
                                options.metrics->port == options.listen.port ? "its peers" : "monitors"));
    }

    set_keys(typed, options);
    return options;
} catch (const Failure& failure) {
    if (!typed.config) throw;
    throw Failure{failure.code(), fmt::format("with {}: {}", quote(*typed.config), failure.what())};
}

}  // namespace raa::cli
