#include "node/lab/grade/report.hpp"

#include <nlohmann/json.hpp>

#include "node/lab/view/drawing.hpp"
#include "node/lab/view/transcript.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr auto properties = name_list("safety", "progress", "protocol");

std::string_view broken_by(Fault fault) {
    if (fault == Fault::overlap || fault == Fault::stray_entry) return "safety";
    const bool stalls = fault == Fault::deadlock || fault == Fault::livelock || fault == Fault::starvation;
    return stalls ? "progress" : "protocol";
}

// Grading ends at the first fault, so the other properties are then open.
std::string_view standing(const Grade& grade, std::string_view property) {
    if (!grade.failure) return "pass";
    return broken_by(grade.failure->verdict.fault) == property ? "fail" : "unknown";
}

std::string costs(const Grade& grade) {
    std::vector<std::string> each;
    if (grade.uncontended) each.push_back(fmt::format("{:.1f} per entry uncontended", *grade.uncontended));
    if (grade.contended)
        each.push_back(fmt::format("{:.1f} {}contended", *grade.contended, each.empty() ? "per entry " : ""));
    return each.empty() ? "unknown" : listed(each);
}

}  // namespace

std::string text_report(const Grade& grade) {
    std::string text = grade.failure ? fmt::format("FAIL ({}): {}\n", name_of(grade.failure->verdict.fault),
                                                   grade.failure->verdict.text)
                                     : "PASS\n";
    const auto row = [&](std::string_view name, std::string_view value) {
        text += fmt::format("  {:<10}{}\n", name, value);
    };
    for (const std::string_view property : properties) row(property, standing(grade, property));
    row("messages", costs(grade));
    for (const auto& [requests, coverage] : grade.searches) {
        row("tried", fmt::format("every order{} with {} a node ({})",
                                 coverage.complete ? "" : " of up to " + counted(coverage.depth, "step"),
                                 counted(requests, "request"), counted(coverage.states, "state")));
    }
    if (grade.runs > 0) row("tried", counted(grade.runs, "seeded schedule"));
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
    if (!grade.failure->errors.empty())
        text += fmt::format("\nThe end of node {}'s stderr:\n", raw(trace.steps.back().node));
    for (const std::string& line : grade.failure->errors) text += fmt::format("  {}\n", line);
    return text;
}

std::string json_report(const Grade& grade, std::size_t nodes, const Effort& effort) {
    using Object = nlohmann::ordered_json;
    const auto or_null = [](const std::optional<double>& value) { return value ? Object(*value) : Object(); };
    Object report{{"verdict", grade.failure ? "fail" : "pass"}, {"nodes", nodes}};
    for (const std::string_view property : properties)
        report[std::string{property}] = standing(grade, property);
    report["messages_per_entry"] = {{"uncontended", or_null(grade.uncontended)},
                                    {"contended", or_null(grade.contended)}};
    report["searches"] = Object::array();
    for (const auto& [requests, coverage] : grade.searches) {
        report["searches"].push_back({{"requests", requests},
                                      {"states", coverage.states},
                                      {"depth", coverage.depth},
                                      {"complete", coverage.complete}});
    }
    report["runs"] = grade.runs;
    report["seed"] = effort.seed;
    report["notes"] = grade.notes;
    report["failure"] = nullptr;
    if (grade.failure) {
        const auto& [verdict, trace, errors] = *grade.failure;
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

}  // namespace raa::lab
