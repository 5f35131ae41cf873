#include "node/cli/node_arguments.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"
#include "node/cli/config_file.hpp"

namespace raa::cli {
namespace {

constexpr const char* overview = R"(raa: mutual exclusion across hosts, with no lock server.

Commands, each with its own --help:
  raa -l [HOST:]PORT [PEER...]   a node that takes turns with its peers in the lock `demo`
  raa serve -l ...               a node that only serves clients
  raa lock NAME COMMAND...       run a command under a lock, like flock
  raa once --per day NAME ...    run it once a day, whichever hosts ask
  raa break NAME                 end somebody's hold
  raa status                     members, holders and waiters
  raa history [NAME]             who held what, and how it ended
  raa drain                      grant nothing new here, and wait for the holds to end
  raa member ...                 list, add, remove or replace members
  raa eventcount ...             advance, read or await an eventcount
  raa checkpoint ...             take or verify a checkpoint of the whole group
  raa keygen FILE                write a new secret for a group, or with --client a client's key
  raa-monitor [NODE]             watch a group, and flag any overlap
  raa-lab play|check|grade ...   step the algorithms, explore them, or grade a student's
)";

constexpr const char* serve_overview = "Run a node for `raa lock` and other clients.\n";

constexpr const char* node_usage = R"({overview}
Usage: {command} -l [HOST:]PORT [OPTIONS] [PEER...]
       {command} --config FILE [OPTIONS] [PEER...]

A PEER is another member's HOST:PORT. List them all, or one that answers.

Options:
  -l, --listen [HOST:]PORT    where to listen; a bare port is on loopback only
      --join PEER[,PEER...]   found no group, but wait for `raa member add` in that of
                              these, and take its settings
  -n, --nodes N               members that found the group, 1 to 64 (default 3)
  -a, --algorithm NAME        ricart-agrawala (default), lamport, maekawa or central{loop_options}
      --name TEXT             the label in output (default: its address)
      --group TEXT            join only a group of this name (default raa)
      --advertise HOST:PORT   the address that peers dial (default: from -l)
      --events PORT           the port for monitors; 0 for any (default: port + 1000)
      --socket PATH           the Unix socket for clients (default: from the port)
      --socket-group GROUP    who else may use that socket
      --lease D               how long a dead node keeps its locks (default {lease})
      --patience D            how long to wait for the last replies once a majority has
                              answered, or never (default {patience})
      --no-retention          ask the group for every client's entry
      --state-dir DIR         keep members, tokens, records and history here (default:
                              {state_dir})
      --ephemeral             keep nothing on disk, like every other member; such a group has
                              no `raa once`, --at-least, `raa member` changes or checkpoints
      --history-size SIZE     keep this much for `raa history`, or 0 (default 32M; if
                              ephemeral 1M, in memory)
      --metrics [HOST:]PORT   serve /metrics and /healthz; a bare port is on loopback only
      --log-format text|json  how to print; json is one object a line
      --new-group             form afresh: another lease or algorithm, or a lost majority
      --secret-file FILE      the group's secret (default: $RAA_SECRET_FILE; else, on
                              loopback, one that is private to this user)
      --also-secret-file FILE
                              a second one to try, while the group's is being changed
      --clients FILE          serve the remote clients whose keys it lists; it is read again
                              when it changes
      --insecure              use no secret, and trust whoever can connect
      --clock-offset D        falsify the physical clock, to watch it synchronise
      --clock-drift PPM       make that clock run fast, or slow
      --min-delay D           what that clock adds to a message's time (default 1us)
      --delay D               hold each message to a peer this long, to see it in flight
      --jitter D              and up to this much longer; both fit in a sixth of the lease
      --config FILE           read options from lines like `lease = 5s`, and PEERs from
                              `peers = ...`; the command line wins
      --check                 validate the options, and start nothing
  -v, --verbose               print every message
  -q, --quiet                 print only errors
  -h, --help    -V, --version

A duration D is like 500ms, 2s, 1m30s or 1.5h.

Examples:
{examples})";

constexpr const char* loop_options = R"(;
                              or none, which excludes nobody
      --hold D                how long the loop holds the lock (default 2s)
      --rest D                how long it rests in between (default 5s))";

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

void declare_options(Arguments& arguments, NodeArguments& typed) {
    arguments.option("l", {"listen"}, typed.listen);
    arguments.option("", {"join"}, typed.join);
    arguments.option("n", {"nodes"}, typed.nodes);
    arguments.option("a", {"algorithm"}, typed.algorithm);
    arguments.option("", {"hold"}, typed.hold);
    arguments.option("", {"rest"}, typed.rest);
    arguments.option("", {"name"}, typed.name);
    arguments.option("", {"group"}, typed.group);
    arguments.option("", {"advertise"}, typed.advertise);
    arguments.option("", {"events"}, typed.events);
    arguments.option("", {"socket"}, typed.socket);
    arguments.option("", {"socket-group"}, typed.socket_group);
    arguments.option("", {"lease"}, typed.lease);
    arguments.option("", {"patience"}, typed.patience);
    arguments.flag("", {"no-retention"}, typed.no_retention);
    arguments.option("", {"state-dir"}, typed.state_dir);
    arguments.flag("", {"ephemeral"}, typed.ephemeral);
    arguments.option("", {"history-size"}, typed.history_size);
    arguments.option("", {"metrics"}, typed.metrics);
    arguments.option("", {"log-format"}, typed.log_format);
    arguments.flag("", {"new-group"}, typed.new_group);
    arguments.option("", {"secret-file"}, typed.secret_file);
    arguments.option("", {"also-secret-file"}, typed.also_secret_file);
    arguments.option("", {"clients"}, typed.clients);
    arguments.flag("", {"insecure"}, typed.insecure);
    arguments.option("", {"clock-offset"}, typed.clock_offset);
    arguments.option("", {"clock-drift"}, typed.clock_drift);
    arguments.option("", {"min-delay"}, typed.min_delay);
    arguments.option("", {"delay"}, typed.delay);
    arguments.option("", {"jitter"}, typed.jitter);
    arguments.flag("v", {"verbose"}, typed.verbose);
    arguments.flag("q", {"quiet"}, typed.quiet);
    arguments.option("", {"config"}, typed.config);
    arguments.flag("", {"check"}, [&typed] { typed.check = true; });
}

void fall_back_on_config(Arguments& arguments, NodeArguments& typed) {
    const NodeArguments line = typed;
    for (const auto& [key, value, place] : read_config_file(*line.config)) {
        try {
            if (key == "config") throw arguments.misuse("'config' is for the command line only");
            if (key != "peers") {
                arguments.fall_back_on(key, value);
            } else if (line.peers.empty() && !value.empty()) {
                typed.peers = {value};
            }
        } catch (const Failure& failure) {
            throw Failure{failure.code(), fmt::format("{}: {}", place, failure.what())};
        }
    }
    // Each of these pairs is one choice, so the line wins over both of its options.
    if (line.state_dir || line.ephemeral) {
        typed.state_dir = line.state_dir;
        typed.ephemeral = line.ephemeral;
    }
    if (line.verbose || line.quiet) {
        typed.verbose = line.verbose;
        typed.quiet = line.quiet;
    }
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

NodeArguments parse_node_line(Words words) {
    NodeArguments typed;
    typed.words.assign(words.begin(), words.end());
    const bool serve = typed.serve = words.size() > 1 && typed.words[1] == "serve";
    const char* command = serve ? "raa serve" : "raa";
    Arguments arguments{
        command,
        fmt::format(fmt::runtime(node_usage), fmt::arg("overview", serve ? serve_overview : overview),
                    fmt::arg("command", command), fmt::arg("loop_options", serve ? "" : loop_options),
                    fmt::arg("lease", serve ? "10s" : "3s"), fmt::arg("patience", serve ? "100ms" : "never"),
                    fmt::arg("state_dir", serve ? "raa/ADDRESS under $XDG_STATE_HOME or ~/.local/state"
                                                : "none, so the node is ephemeral"),
                    fmt::arg("examples", serve ? serve_examples : loop_examples))};
    declare_options(arguments, typed);
    typed.peers = arguments.parse(words.subspan(serve ? 1 : 0));
    if (typed.config) fall_back_on_config(arguments, typed);
    return typed;
}

}  // namespace raa::cli
