#include "monitor/options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/error.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa::monitor {
namespace {

constexpr const char* monitor_help =
    R"(Watch a group of raa nodes, show who holds each lock, and flag overlaps.

Usage: raa-monitor [OPTIONS] [NODE...]

A NODE is the HOST:PORT of any member (default localhost:1234).

{options}

Exit codes:
  0  clean        every event was checked, and nothing overlapped
  1  overlap      two holders at once, or a token that did not rise
  2  incomplete   no overlap was found, but it cannot prove that there was none
  64 wrong usage, 65 damaged recording, 69 no node reached, 74 output lost, 77 wrong secret or key

Examples:
  raa-monitor                                  watch the group of localhost:1234
  raa-monitor --json --duration 10s db1:1234   check ten seconds, for a script
  raa-monitor --record run.jsonl               watch and record
  raa-monitor --replay run.jsonl --html run.html
  raa-monitor --metrics 9464 >/dev/null        serve http://localhost:9464/metrics
)";

// Writing one would destroy the other.
void check_distinct(const Options& options, const std::optional<std::string>& secret_file) {
    std::vector<std::filesystem::path> seen;
    for (const auto* file :
         {&options.replay, &secret_file, &options.record, &options.html, &options.shiviz}) {
        if (!*file) continue;
        std::error_code unknown;
        const auto path =
            std::filesystem::weakly_canonical(std::filesystem::absolute(**file, unknown), unknown);
        const auto same = [&](const auto& other) {
            return path == other || equivalent(path, other, unknown);
        };
        if (!path.empty() && path != "/dev/null" && std::ranges::any_of(seen, same)) {
            throw Failure{ExitCode::usage,
                          fmt::format("two options name the file {}; give each its own", quote(**file))};
        }
        seen.push_back(path);
    }
}

bool on_a_terminal() {
    const char* type = std::getenv("TERM");
    return isatty(STDOUT_FILENO) != 0 && type != nullptr && std::string_view{type} != "dumb";
}

}  // namespace

Options parse_options(Words words) {
    Options options;
    bool plain = false;
    bool json = false;
    bool explain = false;

    CommandLine line{"raa-monitor", monitor_help};
    line.flag("--plain", "a line per event, then a summary (the default in a pipe)", plain);
    line.flag("--json", "the same as JSON Lines", json);
    line.flag("--explain", "the run in sentences, and what an overlap is missing", explain);
    line.flag("-v,--verbose", "lines for the nodes' messages too", options.verbose);
    line.option("--duration", "D", "stop after this long, such as 30s", options.duration, parse_duration);
    line.option("--entries", "K", "stop after this many entries", options.entries,
                integer_from<std::uint64_t>(1, INT64_MAX));
    line.option("--lock", "NAME", "only this lock", options.lock);
    line.option("--record", "FILE", "write the events as JSON Lines", options.record);
    line.option("--replay", "FILE", "check a recording in place of a live group; - is stdin", options.replay);
    line.option("--html", "FILE", "write a space-time diagram", options.html);
    line.option("--shiviz", "FILE", "write a ShiViz log", options.shiviz);
    line.option("--metrics", "[HOST:]PORT", "serve Prometheus metrics; a bare port is loopback",
                options.metrics, parse_address);
    line.option("--secret-file", "FILE",
                "the group's secret (default: $RAA_SECRET_FILE; else, on loopback, the one that is private "
                "to this user)",
                options.secret_file);
    line.option("--also-secret-file", "FILE", "a second one to try, while the group's is being changed",
                options.also_secret_file);
    line.option("--key-file", "FILE", "a client's key, in place of the secret (default: $RAA_KEY_FILE)",
                options.key_file);
    line.flag("--insecure", "use no secret, for nodes that have --insecure", options.insecure);
    const std::vector<std::string> nodes = line.parse(words);

    if (plain && json) throw line.misuse("--json excludes --plain");
    if (options.key_file && (options.secret_file || options.also_secret_file))
        throw line.misuse("--key-file is in place of the secret; give one of the two");
    if (options.insecure && (options.key_file || options.secret_file || options.also_secret_file))
        throw line.misuse("--insecure excludes a secret or a key; give one of the two");
    if (explain && json) throw line.misuse("--json excludes --explain");
    if (options.replay && !nodes.empty()) {
        throw Failure{ExitCode::usage, "--replay checks a recording, not a node; leave one of the two out"};
    }
    if (nodes.size() == 1 && nodes.front().ends_with(".jsonl")) {
        throw Failure{ExitCode::usage,
                      quote(nodes.front()) + " is no address; to check a recording, put --replay before it"};
    }
    options.nodes = parse_addresses(nodes);
    if (options.nodes.empty()) options.nodes.push_back(parse_address("localhost:1234"));
    options.format = json                                           ? Format::json
                     : plain || options.verbose || !on_a_terminal() ? Format::plain
                                                                    : Format::dashboard;
    if (explain) options.format = Format::sentences;
    if (options.lock) check_name(*options.lock, "a lock name");
    check_distinct(options, options.key_file);
    check_distinct(options, options.secret_file);
    check_distinct(options, options.also_secret_file);
    return options;
}

}  // namespace raa::monitor
