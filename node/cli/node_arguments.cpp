#include "node/cli/node_arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/error.hpp"
#include "common/text/text.hpp"
#include "common/version.hpp"

namespace raa::cli {
namespace {

constexpr const char* overview = R"(raa: mutual exclusion across hosts, with no lock server.

Commands, each with its own --help:
  raa -l [HOST:]PORT [PEER...]   a node that takes turns with its peers in the lock `demo`
  raa serve -l ...               a node that only serves clients
  raa lock NAME COMMAND...       run a command under a lock, like flock
  raa status                     members, holders and waiters
  raa eventcount ...             advance, read or await an eventcount
  raa checkpoint ...             take or verify a checkpoint of the whole group
  raa keygen FILE                write a new secret for a group
  raa-monitor [NODE]             watch a group, and flag any overlap
)";

constexpr const char* loop_examples = R"(Examples:
  Three nodes take turns; start each in a terminal of its own, and raa-monitor in a fourth:
    raa -l 1234
    raa -l 1235 localhost:1234
    raa -l 1236 localhost:1234 localhost:1235
  One host at a time runs the backup:
    raa lock backup -- ./backup.sh

A duration D is like 500ms, 2s, 1.5m or 1h.)";

constexpr const char* serve_examples = R"(Examples:
  A group of one, to try `raa lock` with:
    raa serve -l 1234 -n 1
  The same line on each of three hosts, with copies of one secret from `raa keygen`:
    raa serve -l 0.0.0.0:1234 --secret-file secret --state-dir state alpha:1234 beta:1234 gamma:1234

A duration D is like 500ms, 2s, 1.5m or 1h.)";

constexpr const char* keygen_examples = R"(Example:
  raa keygen secret && scp -p secret beta: && scp -p secret gamma:)";

// False if it printed the help or the version.
bool parse(CLI::App& app, const std::vector<std::string>& words, std::ptrdiff_t skipped) {
    app.set_version_flag("-V,--version", "raa " + release_version());
    app.get_formatter()->column_width(32);
    try {
        app.parse(std::vector<std::string>{words.rbegin(), words.rend() - skipped});
        return true;
    } catch (const CLI::Success& done) {
        app.exit(done);
        return false;
    } catch (const CLI::ParseError& error) {
        throw Failure{ExitCode::usage,
                      fmt::format("{}; see `{} --help`", printable(clip(error.what(), 300)), app.get_name())};
    }
}

void declare_options(CLI::App& app, NodeArguments& typed) {
    // As text: CLI11 reads 010 as 8, and an empty value as 0.
    const auto option = [&](const char* names, const char* kind, NodeArguments::Text& value,
                            const char* help) {
        return app
            .add_option_function<std::string>(
                names, [&value](const std::string& text) { value = text; }, help)
            ->type_name(kind)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    };
    option("-l,--listen", "[HOST:]PORT", typed.listen, "Where to listen; a bare port is on loopback only");
    option("-n,--nodes", "N", typed.nodes, "Members in the group, 1 to 64 (default 3)");
    option("-a,--algorithm", "NAME", typed.algorithm,
           typed.serve
               ? "ricart-agrawala (default), lamport, maekawa or central"
               : "ricart-agrawala (default), lamport, maekawa, central, or none, which excludes nobody");
    const char* loop_only = typed.serve ? "" : "Options";  // CLI11 hides what has no group
    option("--hold", "D", typed.hold, "How long the loop holds the lock (default 2s)")->group(loop_only);
    option("--rest", "D", typed.rest, "How long it rests in between (default 5s)")->group(loop_only);
    option("--name", "TEXT", typed.name, "The label in output (default: its address)");
    option("--group", "TEXT", typed.group, "Join only a group of this name (default raa)");
    option("--advertise", "HOST:PORT", typed.advertise, "The address that peers dial (default: from -l)");
    option("--events", "PORT", typed.events, "The port for monitors; 0 for any (default: port + 1000)");
    option("--socket", "PATH", typed.socket, "The Unix socket for clients (default: from the port)");
    option("--socket-group", "GROUP", typed.socket_group, "Who else may use that socket");
    option("--lease", "D", typed.lease,
           typed.serve ? "How long a dead node holds up the others (default 10s)"
                       : "How long a dead node holds up the others (default 3s)");
    app.add_flag("--no-retention", typed.no_retention, "Ask the group for every client's entry");
    option("--state-dir", "DIR", typed.state_dir, "Keep members, tokens, eventcounts and checkpoints here");
    app.add_flag("--new-group", typed.new_group, "Form afresh with other members, lease or algorithm");
    option("--secret-file", "FILE", typed.secret_file, "The group's secret (default: $RAA_SECRET_FILE)");
    app.add_flag("--insecure", typed.insecure, "Listen beyond loopback with no secret");
    option("--clock-offset", "D", typed.clock_offset, "Falsify the physical clock, to watch it synchronise");
    option("--clock-drift", "PPM", typed.clock_drift, "Make that clock run fast, or slow");
    app.add_flag("-v,--verbose", typed.verbose, "Print every message");
    app.add_flag("-q,--quiet", typed.quiet, "Print only errors");
    app.add_option("PEER", typed.peers, "Other members, or all of them; one that answers is enough")
        ->type_name("HOST:PORT");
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

std::optional<NodeArguments> parse_node_line(std::vector<std::string> words) {
    NodeArguments typed{.words = std::move(words)};
    typed.serve = typed.words.size() > 1 && typed.words[1] == "serve";
    CLI::App app{typed.serve ? "Runs a node for `raa lock` and other clients on this host." : overview,
                 typed.serve ? "raa serve" : "raa"};
    app.footer(typed.serve ? serve_examples : loop_examples);
    declare_options(app, typed);
    if (!parse(app, typed.words, typed.serve ? 2 : 1)) return std::nullopt;
    return typed;
}

std::optional<std::string> parse_keygen_line(const std::vector<std::string>& words) {
    CLI::App app{"Writes a new secret for a group, which only its owner can read. It never overwrites.",
                 "raa keygen"};
    app.footer(keygen_examples);
    std::string path;
    app.add_option("FILE", path, "Give a copy to every node and monitor, as --secret-file")
        ->required()
        ->type_name("");
    if (!parse(app, words, 2)) return std::nullopt;
    return path;
}

}  // namespace raa::cli
