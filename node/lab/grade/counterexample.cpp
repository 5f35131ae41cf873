#include "node/lab/grade/counterexample.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "node/lab/grade/submission.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr std::size_t endless_steps_shown = 12;
constexpr std::size_t starving_steps_shown = 30;
constexpr std::size_t sends_shown = 10;  // of one step

// An arrow has room only for the body's values: {"kind":"request","time":3} is "request 3".
std::string short_label(const std::string& body) {
    std::string label;
    const auto values = nlohmann::ordered_json::parse(body);
    for (const auto& value : values)
        label += (label.empty() ? "" : " ") + (value.is_string() ? value.get<std::string>() : value.dump());
    return excerpt(label.empty() ? body : label, 24);
}

Trace::Step told(const Trial::Step& step, const Trial::Post* received, std::span<const Trial::Post> sends) {
    const Move& move = step.move;
    Trace::Step shown{fmt::format("{} {}", name_of(move.type), raw(move.node)), move.node};
    const auto say = [&](const std::string& predicate) {
        shown.sentences.push_back(fmt::format("Node {} {}.", raw(move.node), predicate));
    };
    if (received != nullptr) {
        shown.command = fmt::format("deliver {} {}", raw(move.from), raw(move.node));
        say(fmt::format("receives {} from {}", excerpt(received->send.body), raw(move.from)));
    } else {
        shown.label = name_list("starts", "requests", "releases").at(raw(move.type));
        say(shown.label);
    }
    for (const Trial::Post& post : sends.first(std::min(sends.size(), sends_shown)))
        say(fmt::format("sends {} to {}", excerpt(post.send.body), raw(post.send.to)));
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
    const Trial::Verdict& verdict = *trial.verdict();
    const std::size_t end = std::min(steps.size(), verdict.fault == Fault::starvation
                                                       ? trial.size() + starving_steps_shown
                                                       : trial.telling_steps() + endless_steps_shown);

    Trace trace{.subtitle =
                    fmt::format("{} among {}", name_of(verdict.fault), counted(trial.size(), "node"))};
    for (std::size_t node = 0; node < trial.size(); ++node) trace.nodes.push_back(std::to_string(node));

    struct Arrival {
        const Trial::Post* post{};
        std::size_t arrow{};
    };
    std::map<std::size_t, Arrival> arrivals;  // by step
    for (std::size_t index = 0; index < end; ++index) {
        const auto found = std::ranges::equal_range(trial.messages(), index, {}, &Trial::Post::sent);
        const std::span<const Trial::Post> sends{found.begin(), found.end()};
        if (steps[index].move.type == Stimulus::init && sends.empty() && index + 1 < steps.size()) continue;

        const Arrival arrival = arrivals[index];
        if (arrival.post != nullptr) trace.arrows.at(arrival.arrow).ended = trace.steps.size();
        for (std::size_t nth = 0; const Trial::Post& post : sends) {
            const bool arrives = post.delivered.value_or(end) < end;
            if (++nth > sends_shown && !arrives) continue;
            if (arrives) arrivals[*post.delivered] = {&post, trace.arrows.size()};
            trace.arrows.push_back({post.from, post.send.to, short_label(post.send.body),
                                    Trace::Kind::request, trace.steps.size()});
        }
        trace.steps.push_back(told(steps[index], arrival.post, sends));
    }

    Trace::Step& last = trace.steps.back();
    if (end < steps.size())
        last.sentences.push_back(
            fmt::format("And so on, for another {}.", counted(steps.size() - end, "step")));
    last.alarm = verdict.text;
    last.overlap = verdict.fault == Fault::overlap;
    return trace;
}

}  // namespace raa::lab
