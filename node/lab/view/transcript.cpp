#include "node/lab/view/transcript.hpp"

#include <array>

#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

void add_line(std::string& text, std::string line) {
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
}

constexpr std::size_t lane_width = 10;

std::size_t column_of(Member node) {
    return raw(node) * lane_width;
}

std::string lifelines(const Trace::Step& step) {
    std::string row;
    for (const Trace::Status& status : step.after)
        row += fmt::format("{:<{}}", std::string_view{"|:# "}.at(raw(status.phase)), lane_width);
    return row;
}

void shoot(std::string& row, const Trace::Arrow& arrow) {
    const std::size_t from = column_of(arrow.from);
    const std::size_t to = column_of(arrow.to);
    if (from == to) {
        row.replace(to + 1, 2, "<'");
        return;
    }
    const std::size_t first = std::min(from, to) + 1;
    const std::size_t length = std::max(from, to) - first;
    row.replace(first, length, length, '-');
    row.at(from < to ? to - 1 : to + 1) = from < to ? '>' : '<';
}

}  // namespace

std::string heading(const Trace& trace) {
    return (trace.title.empty() ? "" : trace.title + '\n') + trace.subtitle + '\n';
}

std::string tell_step(const Trace& trace, std::size_t index, Detail detail) {
    const Trace::Step& step = trace.steps.at(index);
    std::string text = fmt::format("{:>3}. {}\n", index + 1, step.command);
    for (const std::string& sentence : step.sentences) text += fmt::format("     {}\n", sentence);
    if (detail == Detail::tables) text += table(trace, step);
    if (!step.alarm.empty()) text += fmt::format("     {}\n", step.alarm);
    return text;
}

std::string table(const Trace& trace, const Trace::Step& step) {
    std::vector<std::array<std::string, 7>> rows;
    std::array<std::size_t, 7> widths{};
    for (const Trace::Status& status : step.after) {
        rows.push_back({trace.nodes.at(rows.size()), status.clock.empty() ? "" : "clock " + status.clock,
                        status.vector.empty() ? "" : "vector " + status.vector, status.state,
                        status.vote.empty() ? "" : "vote " + status.vote,
                        status.queue.empty() ? "" : "queue " + status.queue, status.counts});
        for (std::size_t i = 0; i < widths.size(); ++i)
            widths.at(i) = std::max(widths.at(i), characters(rows.back().at(i)));
    }
    std::string text;
    for (const auto& row : rows) {
        std::string line = "       | ";
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (widths.at(i) > 0)
                line += row.at(i) + std::string(widths.at(i) + 2 - characters(row.at(i)), ' ');
        }
        add_line(text, line);
    }
    if (!step.in_flight.empty()) text += fmt::format("       | in flight: {}\n", step.in_flight);
    return text;
}

std::string chart(const Trace& trace) {
    std::string text;
    std::string names = "     ";
    for (const std::string& name : trace.nodes) names += fmt::format("{:<{}}", name, lane_width);
    add_line(text, names + "(| idle, : waits, # holds)");
    for (std::size_t index = 0; index < trace.steps.size(); ++index) {
        const Trace::Step& step = trace.steps[index];
        std::string row = lifelines(step);
        std::string note = step.label;
        const auto arrow = std::ranges::find(trace.arrows, std::optional{index}, &Trace::Arrow::ended);
        if (arrow != trace.arrows.end()) {
            shoot(row, *arrow);
            note = fmt::format("{} from step {}{}{}", arrow->label, arrow->sent + 1, note.empty() ? "" : "; ",
                               note);
        } else {
            row.at(column_of(step.node)) = '*';
        }
        add_line(text, fmt::format("{:>3}  {}{}", index + 1, row, note));
    }
    return text;
}

}  // namespace raa::lab
