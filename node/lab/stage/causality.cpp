#include "node/lab/stage/causality.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "common/text/text.hpp"
#include "node/lab/stage/script.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr std::size_t names_listed = 12;

// Its place among the events of its node, from 1.
std::uint64_t number_of(const Causality::Event& event) {
    return event.vector.at({event.node});
}

}  // namespace

void Causality::add(Member node, std::size_t step, LamportTime time,
                    std::optional<std::size_t> received_arrow) {
    std::vector<EventId>& own = of_node_.at(raw(node));
    Event event{node, step, time};
    for (const Member member : setup_.members()) event.vector.set({member}, 0);
    if (!own.empty()) event.vector = events_[own.back()].vector;
    if (received_arrow) {
        Passage& message = messages_.at(*received_arrow);
        message.received = events_.size();
        event.vector.observe(events_[message.sent].vector);
    }
    own.push_back(events_.size());
    event.vector.set({node}, own.size());
    events_.push_back(std::move(event));
}

void Causality::note_sending(std::size_t arrow, std::string label) {
    messages_[arrow] = {std::move(label), events_.size() - 1};
}

void Causality::name_latest(const std::string& name) {
    names_[lower_case(name)] = events_.size() - 1;
    if (events_.back().name.empty()) events_.back().name = name;
}

void Causality::check_free(const std::string& name) const {
    if (names_.contains(lower_case(name)))
        throw wrong_line(
            fmt::format("the name {} is taken, in whatever letter case; choose another", quote(name)));
}

const Causality::Event& Causality::named(const std::string& name) const {
    if (const auto found = names_.find(lower_case(name)); found != names_.end())
        return events_[found->second];
    std::vector<std::string> known;
    for (auto event = events_.rbegin(); event != events_.rend() && known.size() < names_listed; ++event) {
        if (!event->name.empty()) known.insert(known.begin(), event->name);
    }
    throw wrong_line(fmt::format("no event has the name {} yet; {}", quote(name),
                                 known.empty() ? "name one with `event NODE NAME`, or add `as NAME` to a step"
                                               : "the latest names are " + listed(known)));
}

bool Causality::happened_before(const Event& one, const Event& other) {
    return &one != &other && other.vector.at({one.node}) >= number_of(one);
}

std::string Causality::describe(const Event& event) const {
    return fmt::format("{} {}", event.name, text(event.vector));
}

std::string Causality::relation(const Event& one, const Event& other) const {
    if (&one == &other) return "they are one event";
    if (happened_before(one, other)) return describe(one) + " happened before " + describe(other);
    if (happened_before(other, one)) return describe(other) + " happened before " + describe(one);
    return fmt::format("{} and {} are concurrent", describe(one), describe(other));
}

std::string Causality::text(const VectorClock& vector) const {
    std::vector<std::uint64_t> numbers;
    for (const Member member : setup_.members()) numbers.push_back(vector.at({member}));
    return fmt::format("[{}]", fmt::join(numbers, ","));
}

std::string Causality::vector_at(Member node) const {
    const std::vector<EventId>& own = of_node_.at(raw(node));
    return text(own.empty() ? VectorClock{} : events_[own.back()].vector);
}

Causality::Cut Causality::cut_after(const std::vector<std::string>& names) const {
    Cut cut(of_node_.size());
    for (const std::string& name : names) {
        const Event& event = named(name);
        if (std::exchange(cut.at(raw(event.node)), number_of(event)) != 0) {
            throw wrong_line(
                fmt::format("{} is a second event of {}; name each node's last event inside the cut",
                            quote(name), setup_.name(event.node)));
        }
    }
    return cut;
}

Causality::Cut Causality::cut_before(LamportTime time) const {
    Cut cut;
    for (const std::vector<EventId>& own : of_node_) {
        const auto late = std::ranges::find_if(own, [&](EventId id) { return events_[id].time >= time; });
        cut.push_back(static_cast<std::size_t>(late - own.begin()));
    }
    return cut;
}

std::vector<std::size_t> Causality::steps_inside(const Cut& cut) const {
    std::vector<std::size_t> steps;
    steps.reserve(cut.size());
    for (std::size_t node = 0; node < cut.size(); ++node)
        steps.push_back(cut[node] == 0 ? 0 : events_[of_node_[node][cut[node] - 1]].step + 1);
    return steps;
}

std::vector<std::string> Causality::crossing(const Cut& cut, bool sent_inside) const {
    const auto is_inside = [&](EventId id) {
        return number_of(events_[id]) <= cut.at(raw(events_[id].node));
    };
    std::vector<std::string> labels;
    for (const auto& [arrow, message] : messages_) {
        const bool received_inside = message.received && is_inside(*message.received);
        if (is_inside(message.sent) == sent_inside && received_inside != sent_inside)
            labels.push_back(message.label);
    }
    return labels;
}

std::vector<std::string> Causality::judge(const Cut& cut) const {
    const std::vector<std::string> from_the_future = received_but_unsent(cut);
    if (!from_the_future.empty()) {
        return {fmt::format("The cut is inconsistent: {} {} received inside it, but sent outside.",
                            listed(from_the_future), from_the_future.size() == 1 ? "is" : "are")};
    }
    std::vector<std::string> sentences{
        "The cut is consistent: whatever is received inside it is also sent inside."};
    if (const std::vector<std::string> on_the_way = crossing(cut, true); !on_the_way.empty())
        sentences.push_back(fmt::format("Sent inside it, and not received inside: {}.", listed(on_the_way)));
    return sentences;
}

}  // namespace raa::lab
