#include <fmt/format.h>

#include "node/lab/cli/commands.hpp"
#include "node/lab/grade/report.hpp"

namespace raa::lab {
namespace {

constexpr auto grade_help = R"(Usage: raa-lab grade [OPTION...] -- PROGRAM...

Runs a copy of PROGRAM for each node, under systematic and seeded schedules, with links in order.
It reports safety, progress and messages per entry, or a shrunk counterexample.

  -n, --nodes N       default 3
      --json          the report as one JSON object
      --html FILE     draw the counterexample as a page
      --svg FILE      draw it as a picture
      --runs N        seeded schedules (default 1000)
      --seed N        picks them (default 1)
      --max-states N  the bound of each systematic search (default 200000)
      --timeout D     for one answer (default 5s, and twice that for the first)
      --duration D    for all the schedules (default 20s)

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
    Arguments arguments{"raa-lab grade", grade_help};
    std::size_t nodes = 3;
    bool json = false;
    Effort effort;
    std::optional<Duration> timeout = std::chrono::seconds{5};
    std::optional<Duration> duration = effort.duration;
    Drawings drawings;
    count_option(arguments, "n", "nodes", nodes, 1, 16);
    count_option(arguments, "", "runs", effort.runs, 0, 999'999);
    count_option(arguments, "", "seed", effort.seed, 0, 1'000'000'000);
    count_option(arguments, "", "max-states", effort.max_states, 1, 2'000'000'000);
    arguments.flag("", {"json"}, json);
    arguments.duration("", {"timeout"}, timeout);
    arguments.duration("", {"duration"}, duration);
    drawings.declare(arguments);
    const std::vector<std::string> command = arguments.parse(words, 0);
    if (command.empty()) throw arguments.misuse("name the program, as in: raa-lab grade -- python3 node.py");
    if (*timeout == Duration{} || *duration == Duration{})
        throw arguments.misuse("--timeout and --duration must be more than 0");
    effort.duration = *duration;

    Submission submission{command, nodes, *timeout};
    const Grade result = grade(submission, effort);
    submission.stop();
    fmt::print("{}", json ? json_report(result, nodes, effort) : text_report(result));
    if (!result.failure) return Outcome::pass;
    drawings.write(result.failure->trace);
    return Outcome::fail;
}

}  // namespace raa::lab
