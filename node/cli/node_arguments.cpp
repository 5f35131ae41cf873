#include "node/cli/node_arguments.hpp"

#include <fmt/format.h>

#include "common/metrics/http.hpp"
#include "common/net/socket_path.hpp"
#include "common/text/duration.hpp"
#include "node/cli/commands.hpp"
#include "node/cli/node_settings.hpp"
#include "node/cli/node_values.hpp"
#include "node/server/client_socket.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view overview = R"(raa: mutual exclusion across hosts, with no lock server.

Commands, each with its own --help:
  raa -l PORT     a node that takes turns with its peers in the lock `demo`
{}  raa-monitor     watch a group, and flag any overlap
  raa-lab         step the algorithms, explore them, or grade a student's
)";

constexpr std::string_view node_help = R"({0}
Usage: {1} -l [HOST:]PORT [OPTIONS] [PEER...]
       {1} --config FILE [OPTIONS] [PEER...]

A PEER is another member's HOST:PORT. List them all, or one that answers.

{{options}}

A duration D is like 500ms, 2s, 1m30s or 1.5h. Each option may also come from the environment, as
RAA_LISTEN, RAA_PEERS or RAA_STATE_DIR. The command line wins over that, and both over --config.

Examples:
{2})";

constexpr const char* loop_examples =
    R"(  Three nodes take turns; start each in a terminal of its own, and raa-monitor in a fourth:
    raa -l 1234
    raa -l 1235 localhost:1234
    raa -l 1236 localhost:1234 localhost:1235
  One host at a time runs the backup:
    raa lock backup -- ./backup.sh
)";

constexpr const char* serve_examples =
    R"(  The same line on each of three hosts, with copies of one secret from `raa keygen`:
    raa serve -l 0.0.0.0:1234 --secret-file secret alpha:1234 beta:1234 gamma:1234
  A group of one, only to try `raa lock` with, as its locks exclude no other host:
    raa serve -l 1234 -n 1 --ephemeral
)";

std::string help_for(bool serve) {
    if (serve)
        return fmt::format(node_help, "Run a node for `raa lock` and other clients.\n", "raa serve",
                           serve_examples);
    std::string commands;
    for (const auto& [name, summary] : all_commands)
        commands += fmt::format("  raa {:<12}{}\n", name, summary);
    return fmt::format(node_help, fmt::format(overview, commands), "raa", loop_examples);
}

std::string checked_addresses(const std::string& list) {
    parse_addresses({list});
    return list;
}

void declare_addresses(CommandLine& line, NodeArguments& typed) {
    server::Options& options = typed.options;
    line.option("-l,--listen", "[HOST:]PORT", "where to listen; a bare port is on loopback only",
                typed.listen, parse_address);
    line.option("--peers", "PEER,...", "the same as PEERs after the options",
                [&typed](const std::string& list) { typed.peers.push_back(checked_addresses(list)); });
    line.option("--join", "PEER,...",
                "found no group, but wait for `raa member add` in that of these, and take its settings",
                typed.join, checked_addresses);
    line.option("--advertise", "HOST:PORT", "the address that peers dial (default: from -l)", typed.advertise,
                parse_address);
    line.option(
        "--events", "PORT", "the port for monitors; 0 for any (default: port + 1000)", typed.events,
        [](std::string_view text) { return trim(text) == "0" ? std::uint16_t{0} : parse_port(text); });
    line.option("--metrics", "[HOST:]PORT",
                "serve /metrics, /healthz, /livez and /readyz; a bare port is on loopback only",
                options.metrics,
                [](std::string_view text) { return metrics::endpoint_of(parse_address(text), "--metrics"); });
    line.option(
        "--socket", "PATH", "the Unix socket for clients (default: from the port)",
        [&options](const std::string& path) { check_socket_path(options.socket_path.emplace(path)); });
    line.option(
        "--socket-group", "GROUP", "who besides the node's user may use that socket",
        [&options](const std::string& name) { server::group_named(options.socket_group.emplace(name)); });
}

void declare_http(CommandLine& line, NodeArguments& typed) {
    line.option("--http", "[HOST:]PORT",
                "serve the HTTP API to the tokens in --clients; a bare port is on loopback only", typed.http,
                [](std::string_view text) { return metrics::endpoint_of(parse_address(text), "--http"); });
    line.option("--tls-cert", "FILE", "its certificate chain, in PEM; it is read again when it changes",
                typed.tls_cert, parse_path);
    line.option("--tls-key", "FILE", "that certificate's key", typed.tls_key, parse_path);
    line.flag("--http-behind-proxy",
              "serve it beyond loopback with no TLS, as a proxy on a private network adds that",
              typed.http_behind_proxy);
}

void declare_locking(CommandLine& line, NodeArguments& typed) {
    NodeConfig& node = typed.options.node;
    Settings& settings = node.settings;
    line.option("-n,--nodes", "N", "members that found the group, 1 to 64 (default 3)", settings.size,
                integer_from<std::uint8_t>(1, limits::members));
    line.option("-a,--algorithm", one_of<Algorithm>(),
                "the first is the default; none excludes nobody, so `raa serve` refuses it",
                settings.algorithm,
                [](std::string_view text) { return parse_named<Algorithm>(text, "an algorithm"); });
    line.option("--group", "TEXT", "join only a group of this name (default raa)", settings.group,
                parse_name);
    line.option("--lease", "D",
                "how long a dead node keeps its locks: 200ms to 24h (default 10s for `raa serve`, else 3s)",
                settings.lease, parse_lease);
    line.option("--patience", "D|never",
                "how long to wait for the last replies once a majority has answered (default 100ms for `raa "
                "serve`, else never)",
                node.patience, parse_patience);
    line.flag("--no-retention", "ask the group for every client's entry", typed.no_retention);
    line.flag("--new-group",
              "form afresh, once: with other members, lease or algorithm, or after a lost majority",
              node.new_group);
    // `raa serve` hides these two, and refuses them with a reason.
    line.option("--hold", "D", typed.serve ? "" : "how long the loop holds the lock (default 2s)", typed.hold,
                parse_duration);
    line.option("--rest", "D", typed.serve ? "" : "how long it rests in between (default 5s)", typed.rest,
                parse_duration);
}

void declare_files(CommandLine& line, NodeArguments& typed) {
    server::Options& options = typed.options;
    line.option("--state-dir", "DIR",
                "keep members, tokens, records and history here (default for `raa serve`: raa/ADDRESS under "
                "$XDG_STATE_HOME or ~/.local/state)",
                options.state_dir, parse_path);
    line.flag("--ephemeral",
              "keep nothing on disk, as `raa -l` does without --state-dir; such a group has no `raa once`, "
              "--at-least, `raa member` changes or checkpoints",
              typed.ephemeral);
    line.option(
        "--history-size", "SIZE",
        "keep 64K to 1G for `raa history`, or 0 for nothing (default 32M; if ephemeral 1M, in memory)",
        typed.history_bytes, parse_history_size);
    line.option("--secret-file", "FILE",
                "the group's secret (default: on loopback, one that is private to this user)",
                typed.secret_file);
    line.option("--also-secret-file", "FILE", "a second one to try, while the group's is being changed",
                typed.also_secret_file);
    line.option("--clients", "FILE",
                "serve the remote clients whose keys and tokens it lists; it is read again when it changes",
                options.clients_file, parse_path);
    line.flag("--insecure", "use no secret, and trust whoever can connect", typed.insecure);
    line.option("--config", "FILE", "read options from lines like `lease = 5s`", parse_path);
    line.flag("--check", "validate the options, and start nothing", typed.check);
}

void declare_experiments(CommandLine& line, server::Options& options) {
    NodeConfig& node = options.node;
    line.option("--clock-offset", "D", "falsify the physical clock, to watch it synchronise",
                node.clock_offset, parse_signed_duration);
    line.option("--clock-drift", "PPM", "make that clock run fast, or slow", node.clock_drift_ppm,
                parse_drift);
    line.option("--min-delay", "D", "what that clock adds to a message's time (default 1us)", node.min_delay,
                parse_duration);
    line.option("--delay", "D", "hold each message to a peer this long, to see it in flight",
                options.delay.least, parse_duration);
    line.option("--jitter", "D", "and up to this much longer; both fit in a sixth of the lease",
                options.delay.jitter, parse_duration);
}

void declare_output(CommandLine& line, NodeArguments& typed) {
    const auto parse_format = [as_text = typed.options.log_format](std::string_view text) {
        return parse_choice(text, name_list("text", "json"), "a format") == 0 ? as_text
                                                                              : server::LogFormat::json;
    };
    line.option("--name", "TEXT", "the label in output (default: its address)", typed.options.node.name,
                parse_name);
    line.option("--log-format", "text|json", "how to print; json is one object a line",
                typed.options.log_format, parse_format);
    line.flag("-v,--verbose", "print every message", typed.verbose);
    line.flag("-q,--quiet", "print only errors", typed.quiet);
}

// Otherwise it would be called a bad address.
void refuse_command_as_peer(const std::string& peer) {
    if (std::ranges::count(all_commands, peer, &Command::name) == 0) return;
    throw Failure{ExitCode::usage,
                  fmt::format("a command comes before its options; write `raa {} ...`", peer)};
}

std::string for_shell(std::string_view word) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,+@%";
    if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos) return std::string{word};
    std::string quoted = "'";
    for (const char letter : printable(word)) quoted += letter == '\'' ? R"('\'')" : std::string{letter};
    return quoted + "'";
}

}  // namespace

std::string NodeArguments::line_with(std::string_view option, std::string_view value,
                                     std::string_view letter) const {
    const std::string setting = fmt::format(" {} {}", letter.empty() ? option : letter, for_shell(value));
    const bool has_letter = !letter.empty();
    std::string line = for_shell(words.front());
    bool replaced = false;
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string& word = words[i];
        const bool value_follows = word == option || (has_letter && word == letter);
        if (value_follows || word.starts_with(std::string{option} + '=') ||
            (has_letter && word.starts_with(letter))) {
            if (value_follows) ++i;
            line += setting;
            replaced = true;
        } else {
            line += ' ' + for_shell(word);
        }
    }
    return replaced ? line : line + setting;
}

void parse_node_line(Words words, NodeArguments& typed) {
    typed.words.assign(words.begin(), words.end());
    const bool serve = typed.serve = words.size() > 1 && typed.words[1] == "serve";
    server::Options& options = typed.options;
    options.node.settings.lease = serve ? 10s : 3s;
    options.node.patience = serve ? usual_patience : endless_patience;
    options.log_format = serve ? server::LogFormat::dated : server::LogFormat::brief;

    const std::string help = help_for(serve);
    CommandLine line{serve ? "raa serve" : "raa", help};
    declare_addresses(line, typed);
    declare_http(line, typed);
    declare_locking(line, typed);
    declare_files(line, typed);
    declare_experiments(line, options);
    declare_output(line, typed);

    auto [settings, peers] = line.read(words.subspan(serve ? 1 : 0));
    std::ranges::for_each(peers, refuse_command_as_peer);
    for (const std::string& peer : peers) settings.push_back({"peers", peer, "peers"});
    typed.sources = add_environment_and_file(settings, line);
    if (words.size() < 2 && settings.empty())
        throw Failure{ExitCode::usage, "nothing to do; start a node with `raa -l 1234`, or see `raa --help`"};

    std::ranges::stable_partition(settings,
                                  [](const Setting& setting) { return setting.key == "log-format"; });
    for (const Setting& setting : settings) line.apply(setting);
    options.given = {last_of("group", settings) != nullptr, last_of("algorithm", settings) != nullptr,
                     last_of("lease", settings) != nullptr};
}

}  // namespace raa::cli
