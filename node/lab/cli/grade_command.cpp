#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "node/lab/cli/commands.hpp"
#include "node/lab/grade/report.hpp"

namespace raa::lab {
namespace {

constexpr auto grade_help = R"(Usage: raa-lab grade [OPTION...] -- PROGRAM...

Runs a copy of PROGRAM for each node, under systematic and seeded schedules, with links in order.
It reports safety, progress and messages per entry, or a shrunk counterexample.

{options}

Each line is one JSON object. To the program:
  {"type":"init","id":0,"nodes":3}        which also resets it
  {"type":"request"}
  {"type":"release"}
  {"type":"message","from":1,"body":ANY}
From it:
  {"type":"send","to":1,"body":ANY}
  {"type":"enter"}
  {"type":"done"}                         which ends its answer to each input

Exits with 0 if it passes, and 1 if not. PROGRAM runs with your rights.
)";

}  // namespace

Outcome grade_command(Words words) {
    CommandLine line{"raa-lab grade", grade_help};
    std::size_t nodes = 3;
    bool json = false;
    Effort effort;
    Duration timeout = std::chrono::seconds{5};
    Drawings drawings;
    line.option("-n,--nodes", "N", "how many nodes (default 3)", nodes, integer_from<std::size_t>(1, 16));
    line.flag("--json", "the report as one JSON object", json);
    line.option("--runs", "N", "seeded schedules (default 1000)", effort.runs,
                integer_from<std::size_t>(0, 999'999));
    line.option("--seed", "N", "picks them (default 1)", effort.seed,
                integer_from<std::size_t>(0, 1'000'000'000));
    line.option("--max-states", "N", "the bound of each systematic search (default 200000)",
                effort.max_states, integer_from<std::size_t>(1, 2'000'000'000));
    line.option("--timeout", "D", "for one answer (default 5s, and twice that for the first)", timeout,
                parse_duration);
    line.option("--duration", "D", "for all the schedules (default 20s)", effort.duration, parse_duration);
    drawings.declare(line);
    const std::vector<std::string> command = line.parse(words, 0);
    if (command.empty()) throw line.misuse("name the program, as in: raa-lab grade -- python3 node.py");
    if (timeout == Duration{} || effort.duration == Duration{})
        throw line.misuse("--timeout and --duration must be more than 0");

    Submission submission{command, nodes, timeout};
    const Grade result = grade(submission, effort);
    submission.stop();
    fmt::print("{}", json ? json_report(result, nodes, effort) : text_report(result));
    if (!result.failure) return Outcome::pass;
    drawings.write(result.failure->trace);
    return Outcome::fail;
}

}  // namespace raa::lab
