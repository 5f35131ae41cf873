#include "node/lab/grade/report.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "node/lab/view/drawing.hpp"
#include "node/lab/view/transcript.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

std::vector<std::string_view> properties(const Effort& effort) {
    std::vector<std::string_view> all{"safety", "progress", "protocol"};
    if (effort.assignment) all.emplace_back("assignment");
    return all;
}

std::string_view broken_by(Fault fault) {
    if (fault == Fault::overlap || fault == Fault::stray_entry) return "safety";
    if (fault == Fault::cost || fault == Fault::disorder) return "assignment";
    const bool stalls = fault == Fault::deadlock || fault == Fault::livelock || fault == Fault::starvation;
    return stalls ? "progress" : "protocol";
}

// Grading ends at the first fault, so the other properties are then open.
std::string_view standing(const Grade& grade, std::string_view property) {
    if (grade.failure && broken_by(grade.failure->verdict.fault) == property) return "fail";
    return grade.verdict() == Verdict::pass ? "pass" : "unknown";
}

// A spreadsheet would run a cell that begins like a formula, even in quotes.
std::string cell(std::string_view text) {
    const std::string_view start = trim(text).substr(0, 1);
    const bool like_formula =
        !start.empty() && std::string_view{"=+-@"}.find(start) != std::string_view::npos;
    return fmt::format("\"{}{}\"", like_formula ? "'" : "", replaced(printable(text), "\"", "\"\""));
}

std::string costs(const Grade& grade) {
    std::vector<std::string> each;
    if (grade.uncontended) each.push_back(fmt::format("{:.1f} per entry uncontended", *grade.uncontended));
    if (grade.contended)
        each.push_back(fmt::format("{:.1f} {}contended", *grade.contended, each.empty() ? "per entry " : ""));
    return each.empty() ? "unknown" : listed(each);
}

}  // namespace

std::string headline(const Grade& grade) {
    if (grade.failure)
        return fmt::format("FAIL ({}): {}", name_of(grade.failure->verdict.fault),
                           grade.failure->verdict.text);
    return grade.doubt ? "INCOMPLETE: " + *grade.doubt : "PASS";
}

std::string text_report(const Grade& grade, const Effort& effort) {
    std::string text = headline(grade) + '\n';
    const auto row = [&](std::string_view name, std::string_view value) {
        text += fmt::format("  {:<{}}{}\n", name, effort.assignment ? 12 : 10, value);
    };
    for (const std::string_view property : properties(effort)) row(property, standing(grade, property));
    if (grade.entries.empty()) {
        row("messages", costs(grade));
    } else {
        row("fairness", fmt::format("the nodes entered {} times", fmt::join(grade.entries, ", ")));
    }
    std::vector<std::string> sizes;
    sizes.reserve(effort.groups.size());
    for (const std::size_t size : effort.groups) sizes.push_back(std::to_string(size));
    row("nodes", grade.failure ? fmt::format("{} in the run that failed", grade.nodes) : listed(sizes));
    for (const auto& [nodes, requests, coverage] : grade.searches) {
        row("tried", fmt::format("every order{} of {} with {} each ({})",
                                 coverage.complete ? "" : " of up to " + counted(coverage.depth, "step"),
                                 counted(nodes, "node"), counted(requests, "request"),
                                 counted(coverage.states, "state")));
    }
    if (grade.runs > 0) row("tried", counted(grade.runs, "seeded schedule"));
    if (grade.longest_run > 0)
        row("tried", fmt::format("one schedule of {} entries", fmt::group_digits(grade.longest_run)));
    if (grade.failure && grade.doubt) row("note", *grade.doubt);
    for (const std::string& note : grade.notes) row("note", note);
    if (!grade.failure) return text;

    Trace trace = grade.failure->trace;
    if (!trace.steps.empty()) {
        trace.steps.back().alarm.clear();  // the first line has it
        text += "\nCounterexample:\n";
        for (std::size_t step = 0; step < trace.steps.size(); ++step)
            text += tell_step(trace, step, Detail::sentences);
        text += '\n' + chart(trace);
    }
    if (!grade.failure->errors.empty()) {
        text += trace.steps.empty()
                    ? "\nThe end of its output:\n"
                    : fmt::format("\nThe end of node {}'s stderr:\n", raw(trace.steps.back().node));
    }
    for (const std::string& line : grade.failure->errors) text += fmt::format("  {}\n", line);
    return text;
}

std::string json_report(const Grade& grade, const Effort& effort) {
    using Object = nlohmann::ordered_json;
    const auto or_null = [](const std::optional<double>& value) { return value ? Object(*value) : Object(); };
    Object report{{"verdict", name_of(grade.verdict())}, {"nodes", grade.nodes}, {"groups", effort.groups}};
    for (const std::string_view property : properties(effort))
        report[std::string{property}] = standing(grade, property);
    report["messages_per_entry"] = {{"uncontended", or_null(grade.uncontended)},
                                    {"contended", or_null(grade.contended)}};
    report["searches"] = Object::array();
    for (const auto& [nodes, requests, coverage] : grade.searches) {
        report["searches"].push_back({{"nodes", nodes},
                                      {"requests", requests},
                                      {"states", coverage.states},
                                      {"depth", coverage.depth},
                                      {"complete", coverage.complete}});
    }
    report["runs"] = grade.runs;
    report["seed"] = effort.seed;
    report["notes"] = grade.notes;
    if (grade.doubt) report["notes"].insert(report["notes"].begin(), *grade.doubt);
    if (!grade.entries.empty()) report["entries"] = grade.entries;
    report["failure"] = nullptr;
    if (grade.failure) {
        const auto& [verdict, trace, errors, inputs] = *grade.failure;
        Object steps = Object::array();
        for (const Trace::Step& step : trace.steps)
            steps.push_back({{"step", step.command}, {"node", raw(step.node)}, {"told", step.sentences}});
        report["failure"] = {{"kind", name_of(verdict.fault)},
                             {"text", verdict.text},
                             {"counterexample", steps},
                             {"svg", trace.steps.empty() ? Object() : Object(svg_picture(trace))},
                             {"stderr", errors}};
    }
    return report.dump(-1, ' ', true, Object::error_handler_t::replace) + '\n';
}

Trace trace_to_draw(const Grade& grade) {
    Trace trace = grade.failure.value().trace;
    if (trace.steps.empty()) {
        trace.nodes = {"0"};
        trace.steps = {{.command = "no steps to show",
                        .after = {{}},
                        .alarm = grade.failure->verdict.text,
                        .is_event = false}};
    }
    for (const std::string& line : grade.failure->errors)
        trace.steps.back().sentences.push_back("It printed: " + line);
    return trace;
}

// Without the byte order mark, Excel would not read names as UTF-8.
std::string heading_row() {
    return "\ufeffsubmission,verdict,fault,nodes,messages_per_entry,details,page\r\n";
}

std::string row_of(const std::string& submission, const Grade& grade, const std::string& page) {
    std::string details = grade.failure ? grade.failure->verdict.text : grade.doubt.value_or("");
    if (grade.failure && !grade.failure->errors.empty())
        details += " It printed: " + grade.failure->errors.back();
    return fmt::format("{},{},{},{},{},{},{}\r\n", cell(submission), name_of(grade.verdict()),
                       grade.failure ? name_of(grade.failure->verdict.fault) : "",
                       grade.nodes > 0 ? std::to_string(grade.nodes) : "",
                       grade.uncontended ? fmt::format("{:.1f}", *grade.uncontended) : "", cell(details),
                       cell(page));
}

}  // namespace raa::lab
