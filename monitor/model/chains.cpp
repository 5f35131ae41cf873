#include "monitor/model/chains.hpp"

#include "common/limits.hpp"
#include "common/protocol/replies.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t messages_remembered = 4'096;  // for each receiver

bool knows_of(const Event& event, const Event& cause) {
    return event.vector.at(cause.by) >= cause.seq;
}

}  // namespace

void Chains::note(const EventPtr& event) {
    // Nobody waits for a FINISHED, so it explains no entry.
    if (const auto* send = std::get_if<event::Send>(&event->what);
        send != nullptr && !says(*send, Verb::finished)) {
        auto& in_flight = inboxes_[send->peer].in_flight;
        if (in_flight.size() == messages_remembered) in_flight.clear();  // the receiver is not being heard
        in_flight[{event->by, send->number}] = event;
    } else if (const auto* receive = std::get_if<event::Receive>(&event->what)) {
        Inbox& inbox = inboxes_[event->by];
        const auto sent = inbox.in_flight.extract({receive->peer, receive->number});
        if (sent) inbox.received.push_back({sent.mapped(), event});
        if (inbox.received.size() > messages_remembered) inbox.received.pop_front();
    } else if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        forget(drop->peer);
    }
}

void Chains::forget(Incarnation who) {
    inboxes_.erase(who);
}

std::vector<Chains::Hop> Chains::between(const Event& cause, const Event& effect) const {
    std::vector<Hop> chain;
    for (const Event* end = &effect; end->by != cause.by; end = chain.front().send.get()) {
        const std::optional<Hop> hop = bearer(cause, *end);
        if (!hop || chain.size() == limits::members) return {};
        chain.insert(chain.begin(), *hop);
    }
    return chain;
}

// The first message that brought word of `cause` straight from its node, or else from anybody.
std::optional<Chains::Hop> Chains::bearer(const Event& cause, const Event& effect) const {
    const auto inbox = inboxes_.find(effect.by);
    if (inbox == inboxes_.end()) return std::nullopt;
    const auto direct = [&](const Hop& hop) { return hop.send->by == cause.by; };
    std::optional<Hop> best;
    const std::deque<Hop>& received = inbox->second.received;
    for (auto hop = received.rbegin(); hop != received.rend() && knows_of(*hop->receive, cause); ++hop) {
        if (hop->receive->seq > effect.seq || !knows_of(*hop->send, cause)) continue;
        if (!best || direct(*hop) || !direct(*best)) best = *hop;
    }
    return best;
}

std::optional<Chains::Hop> Chains::last_from(Incarnation sender, const Event& event) const {
    const auto inbox = inboxes_.find(event.by);
    if (inbox == inboxes_.end()) return std::nullopt;
    const std::deque<Hop>& received = inbox->second.received;
    const auto last = std::find_if(received.rbegin(), received.rend(), [&](const Hop& hop) {
        return hop.send->by == sender && hop.receive->seq <= event.seq;
    });
    return last == received.rend() ? std::nullopt : std::optional{*last};
}

}  // namespace raa::monitor
