#include "node/lab/stage/eventcounts.hpp"

#include <fmt/ranges.h>

#include "common/text/text.hpp"
#include "node/lab/stage/script.hpp"

namespace raa::lab {

Eventcounts::Outcome Eventcounts::call(Incarnation caller, Incarnation kept_by, CountMessage question) {
    question.call = ++last_call_;
    used_.insert(question.count);
    calls_[question.call] = {caller, question};
    Outcome outcome;
    if (caller == kept_by) {
        serve(caller, {caller, question}, outcome);
    } else {
        outcome.sends.emplace_back(kept_by, question);
    }
    return outcome;
}

Eventcounts::Outcome Eventcounts::receive(Incarnation at, Incarnation from, const CountMessage& message) {
    Outcome outcome;
    message.verb == CountVerb::value ? learn(at, message, outcome) : serve(at, {from, message}, outcome);
    return outcome;
}

void Eventcounts::serve(Incarnation at, const Call& call, Outcome& outcome) {
    const CountMessage& question = call.question;
    std::uint64_t& value = values_[question.count];
    if (question.verb == CountVerb::await && value < question.value) {
        outcome.sentences.push_back(
            fmt::format("{} keeps the call, since {} is only {}.", words_.name(at), question.count, value));
        outcome.label = "keeps the call";
        calls_.at(question.call).parked = true;
        return;
    }
    if (question.verb == CountVerb::advance) {
        outcome.sentences.push_back(
            fmt::format("{} raises {} to {}.", words_.name(at), question.count, ++value));
        outcome.label = fmt::format("{} = {}", question.count, value);
    }
    answer(at, call, outcome);
    for (auto& [number, waiting] : std::map{calls_}) {
        if (!waiting.parked || waiting.question.count != question.count || waiting.question.value > value)
            continue;
        calls_.at(number).parked = false;
        answer(at, waiting, outcome);
    }
}

void Eventcounts::answer(Incarnation at, const Call& call, Outcome& outcome) {
    const CountMessage told{CountVerb::value, call.question.count, value(call.question.count),
                            call.question.call};
    if (call.caller != at) return static_cast<void>(outcome.sends.emplace_back(call.caller, told));
    calls_.erase(told.call);
    if (call.question.verb != CountVerb::advance)
        outcome.sentences.push_back(
            fmt::format("{} sees that {} is {}.", words_.name(at), told.count, told.value));
}

void Eventcounts::learn(Incarnation at, const CountMessage& told, Outcome& outcome) {
    calls_.erase(told.call);
    std::uint64_t& known = known_[{at.member, told.count}];
    known = std::max(known, told.value);
    const std::uint64_t now = value(told.count);
    outcome.sentences.push_back(fmt::format(
        "{} learns that {} is at least {}. {}", words_.name(at), told.count, told.value,
        now > told.value ? fmt::format("By now it is {}.", now) : "It cannot know that it still is that."));
    outcome.label = fmt::format("{} >= {}", told.count, told.value);
}

// The keeper's values are on its disk. The calls that it was keeping are not.
void Eventcounts::crash(Member node) {
    std::erase_if(calls_, [&](const auto& numbered) { return numbered.second.caller.member == node; });
    std::erase_if(known_, [&](const auto& known) { return known.first.first == node; });
    for (auto& [number, call] : calls_) call.parked &= node != keeper;
}

void Eventcounts::check_used(const std::string& count) const {
    if (used_.empty() || used_.contains(count)) return;
    throw wrong_line(fmt::format("no step has used the eventcount {} yet; choose from {}", quote(count),
                                 fmt::join(used_, ", ")));
}

std::uint64_t Eventcounts::value(const std::string& count) const {
    const auto found = values_.find(count);
    return found == values_.end() ? 0 : found->second;
}

std::uint64_t Eventcounts::known_to(Member node, const std::string& count) const {
    if (node == keeper) return value(count);
    const auto found = known_.find({node, count});
    return found == known_.end() ? 0 : found->second;
}

void Eventcounts::add_to_status(Member node, Trace::Status& status) const {
    std::vector<std::string> counts;
    for (const auto& [count, value] : values_) {
        if (node == keeper) counts.push_back(fmt::format("{} = {}", count, value));
        if (known_.contains({node, count}))
            counts.push_back(fmt::format("{} >= {}", count, known_to(node, count)));
    }
    status.counts = fmt::format("{}", fmt::join(counts, ", "));
    for (const auto& [number, call] : calls_) {
        if (call.caller.member != node) continue;
        status.state =
            (status.phase == Phase::idle ? "" : status.state + "; ") + "waits in " + text_of(call.question);
        status.phase = std::max(status.phase, Phase::waiting);
    }
}

}  // namespace raa::lab
