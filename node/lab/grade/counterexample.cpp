#include "node/lab/grade/counterexample.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "node/lab/grade/submission.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr std::size_t endless_steps_shown = 12;
constexpr std::size_t starving_steps_shown = 30;
constexpr std::size_t most_steps_shown = 120;
constexpr std::size_t last_steps_shown = 30;  // of a run that has more
constexpr std::size_t sends_shown = 10;       // of one step

// An arrow has room only for the body's values: {"kind":"request","time":3} is "request 3".
std::string short_label(const std::string& body) {
    std::string label;
    const auto values = nlohmann::ordered_json::parse(body);
    for (const auto& value : values)
        label += (label.empty() ? "" : " ") + (value.is_string() ? value.get<std::string>() : value.dump());
    return excerpt(label.empty() ? body : label, 24);
}

Trace::Step told(const Trial::Step& step, std::span<const Trial::Post> sends) {
    const Input& input = step.input;
    Trace::Step shown{fmt::format("{} {}", name_of(input.type), raw(input.to)), input.to};
    const auto say = [&](const std::string& predicate) {
        shown.sentences.push_back(fmt::format("Node {} {}.", raw(input.to), predicate));
    };
    if (input.type == Stimulus::message) {
        shown.command = fmt::format("deliver {} {}", raw(input.from), raw(input.to));
        say(fmt::format("receives {} from {}", excerpt(input.body), raw(input.from)));
    } else {
        shown.label = name_list("starts", "requests", "releases").at(raw(input.type));
        say(shown.label);
    }
    for (const Trial::Post& post : sends.first(std::min(sends.size(), sends_shown)))
        say(fmt::format("sends {} to {}", excerpt(post.message.body), raw(post.message.to)));
    if (sends.size() > sends_shown) say(fmt::format("sends {} more", sends.size() - sends_shown));
    if (step.entered) {
        say("enters");
        shown.label += shown.label.empty() ? "enters" : ", enters";
    }
    for (const Phase phase : step.after) {
        shown.after.push_back(
            {.phase = phase, .state = std::string{name_list("idle", "waits", "HOLDS").at(raw(phase))}});
    }
    return shown;
}

}  // namespace

Trace trace_of(const Trial& trial) {
    const std::vector<Trial::Step>& steps = trial.steps();
    const Misconduct& verdict = *trial.verdict();
    const std::size_t end = std::min(steps.size(), verdict.fault == Fault::starvation
                                                       ? trial.size() + starving_steps_shown
                                                       : trial.telling_steps() + endless_steps_shown);
    const std::size_t first = end > most_steps_shown ? end - last_steps_shown : 0;

    Trace trace{.subtitle =
                    fmt::format("{} among {}", name_of(verdict.fault), counted(trial.size(), "node"))};
    for (std::size_t node = 0; node < trial.size(); ++node) trace.nodes.push_back(std::to_string(node));

    std::map<std::size_t, std::size_t> arrow_ending_at;  // by the index of a step of the trial
    for (std::size_t index = first; index < end; ++index) {
        const auto found = std::ranges::equal_range(trial.messages(), index, {}, &Trial::Post::sent);
        const std::span<const Trial::Post> sends{found.begin(), found.end()};
        if (steps[index].input.type == Stimulus::init && sends.empty() && index + 1 < steps.size()) continue;

        if (arrow_ending_at.contains(index))
            trace.arrows.at(arrow_ending_at[index]).ended = trace.steps.size();
        for (std::size_t nth = 0; const Trial::Post& post : sends) {
            const bool arrives = post.delivered.value_or(end) < end;
            if (++nth > sends_shown && !arrives) continue;
            if (arrives) arrow_ending_at[*post.delivered] = trace.arrows.size();
            trace.arrows.push_back({post.message.from, post.message.to, short_label(post.message.body),
                                    Trace::Kind::request, trace.steps.size()});
        }
        trace.steps.push_back(told(steps[index], sends));
    }

    if (first > 0) {
        std::vector<std::string>& opening = trace.steps.front().sentences;
        opening.insert(opening.begin(), fmt::format("The first {} are left out, of a run with {} entries.",
                                                    counted(first, "step"), trial.entries()));
    }
    Trace::Step& last = trace.steps.back();
    if (end < steps.size())
        last.sentences.push_back(
            fmt::format("And so on, for another {}.", counted(steps.size() - end, "step")));
    last.alarm = verdict.text;
    last.overlap = verdict.fault == Fault::overlap;
    return trace;
}

std::vector<std::string> inputs_of(const Trial& trial) {
    std::vector<std::string> inputs(trial.size());
    for (const Trial::Step& step : trial.steps())
        inputs.at(raw(step.input.to)) += line_for(step.input, trial.size()) + '\n';
    return inputs;
}

}  // namespace raa::lab
