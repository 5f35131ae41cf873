#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "node/lab/cli/commands.hpp"
#include "node/lab/cli/marking.hpp"
#include "node/lab/grade/grader.hpp"
#include "node/lab/grade/live.hpp"
#include "node/lab/grade/report.hpp"

namespace raa::lab {
namespace {

constexpr auto grade_help = R"(Usage: raa-lab grade [OPTION...] -- PROGRAM...

Runs a copy of PROGRAM for each node, in groups of several sizes, under systematic and seeded
schedules. It reports safety, progress and messages per entry, or a shrunk counterexample.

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

With --live, the copies are started as PROGRAM -l 1235 localhost:1234, use sockets of their own,
and print lines with "enter" and "leave".

Exits with 0 if it passes, 1 if it fails, and 2 if it cannot be judged. With --class it exits
with 0 once the marks are written. PROGRAM runs with your rights.
)";

constexpr std::size_t most_copies = 48;  // in all groups

std::vector<std::size_t> parse_sizes(const std::string& text) {
    std::vector<std::size_t> sizes;
    std::size_t copies = 0;
    std::vector<std::string> words = words_of(text);
    if (words.empty()) words.emplace_back();  // to be refused
    for (const std::string& word : words)
        copies += sizes.emplace_back(integer_from<std::size_t>(1, 16)(word));
    if (copies > most_copies)
        throw Failure{ExitCode::usage,
                      fmt::format("the groups may have {} nodes in all; name fewer", most_copies)};
    return sizes;
}

// Quorums show their worth only in a larger group.
std::vector<std::size_t> usual_sizes(std::optional<Assignment> assignment, bool live) {
    if (live) return {3};
    return {3, 2, 4, assignment == Assignment::maekawa ? 9U : 5U};
}

struct Options {
    Effort effort;
    bool json = false;
    bool live = false;
    std::optional<std::string> submissions;
    std::optional<std::string> sheet;
    std::optional<std::string> save;
    std::optional<Duration> duration;
    Drawings drawings;

    void declare(CommandLine& line) {
        line.option("-n,--nodes", "N,...",
                    "the sizes of the groups (default 3,2,4,5; 3,2,4,9 for maekawa; 3 if live)",
                    effort.groups, parse_sizes);
        line.option("--assignment", one_of<Assignment>(),
                    "also require its messages per entry and its order of grants", effort.assignment,
                    [](const std::string& text) { return parse_named<Assignment>(text, "an assignment"); });
        line.option("--class", "DIR", "run PROGRAM in each folder of DIR", submissions);
        line.option("--csv", "FILE", "write the class's marks here, and a page for each failure beside it",
                    sheet);
        line.flag("--live", "judge a program that has sockets of its own, by what it prints", live);
        line.option("--save", "DIR", "write each node's inputs in a failure, to replay under a debugger",
                    save);
        line.flag("--json", "the report as one JSON object", json);
        line.option("--runs", "N", "seeded schedules (default 1000)", effort.runs,
                    integer_from<std::size_t>(0, 999'999));
        line.option("--seed", "N", "picks them (default 1)", effort.seed,
                    integer_from<std::size_t>(0, 1'000'000'000));
        line.option("--max-states", "N", "the bound of each systematic search (default 200000)",
                    effort.max_states, integer_from<std::size_t>(1, 2'000'000'000));
        line.option("--timeout", "D", "for one answer (default 5s, and twice that for the first)",
                    effort.timeout, parse_duration);
        line.option("--duration", "D", "for all the schedules (default 2m), or the live run (default 20s)",
                    duration, parse_duration);
        drawings.declare(line);
    }

    void check(const CommandLine& line) const {
        if (effort.timeout == Duration{} || duration == Duration{})
            throw line.misuse("--timeout and --duration must be more than 0");
        if (submissions.has_value() != sheet.has_value())
            throw line.misuse("--class and --csv go together; give both");
        if (submissions && (json || drawings.html || drawings.svg))
            throw line.misuse("--class writes its own sheet and pages; leave out --json, --html and --svg");
        if (live && (effort.assignment || save))
            throw line.misuse("a live run sees no messages; leave out --assignment and --save");
        if (live && effort.groups.size() > 1) throw line.misuse("a live run has one group; give -n one size");
    }
};

}  // namespace

Outcome grade_command(Words words) {
    CommandLine line{"raa-lab grade", grade_help};
    Options options;
    options.declare(line);
    const std::vector<std::string> command = line.parse(words, 0);
    if (command.empty()) throw line.misuse("name the program, as in: raa-lab grade -- python3 node.py");
    options.check(line);
    Effort& effort = options.effort;
    if (effort.groups.empty()) effort.groups = usual_sizes(effort.assignment, options.live);
    // Schedules end once all have run, so their limit only has to leave a slow or busy machine enough time.
    effort.duration = options.duration.value_or(std::chrono::seconds{options.live ? 20 : 120});
    const auto judge = [&](const std::string& folder) {
        return (options.live ? grade_live : grade)({command, folder}, effort);
    };
    if (options.submissions && options.sheet) {
        mark_class({*options.submissions, *options.sheet, options.save}, judge);
        return Outcome::pass;
    }

    const Grade result = judge(".");
    fmt::print("{}", options.json ? json_report(result, effort) : text_report(result, effort));
    if (options.save && save_inputs(result, *options.save))
        say(fmt::format("to repeat what node 0 did, run the program with < {}",
                        quote(*options.save + "/node-0.jsonl")));
    if (result.failure) options.drawings.write(trace_to_draw(result));
    return result.failure ? Outcome::fail : result.doubt ? Outcome::incomplete : Outcome::pass;
}

}  // namespace raa::lab
