// The group's messages: stamping, relaying and delivering them (rule 6).
#include "node/core/membership/group.hpp"

namespace raa {
namespace {

event::Passage passage(Incarnation peer, std::uint64_t number, LamportTime timestamp,
                       const Payload& payload) {
    event::Passage seen{.peer = peer, .number = number, .timestamp = timestamp};
    std::visit(Overloaded{[&](const PeerHello&) { seen.kind = PeerHello::tag; },
                          [&](const auto& message) { seen.kind = name_of(message.verb); }},
               payload);
    if (const auto* message = std::get_if<LockMessage>(&payload)) {
        seen.lock = message->about.lock;
        seen.stamp = message->about.stamp.time;
    }
    return seen;
}

bool opens_with_hello(const Segment& segment) {
    return segment.first == 1 && !segment.messages.empty() &&
           std::holds_alternative<PeerHello>(segment.messages.front()->payload);
}

}  // namespace

void Group::send(Incarnation to, Payload payload) {
    if (to == self()) return life_->own_messages.push_back(std::move(payload));
    View::Entry* entry = life_->view.find(to);
    if (entry == nullptr) return;
    if (journal_.tracing()) {
        journal_.record(event::Send{passage(to, entry->link.sent() + 1, journal_.lamport(), payload)});
    }
    entry->link.send(io_.now.steady,
                     std::make_shared<const Message>(Message{journal_.lamport(), tokens_.counter(),
                                                             journal_.vector(), std::move(payload)}));
}

bool Group::deliver_own_messages() {
    if (!life_ || life_->own_messages.empty()) return false;
    for (; !life_->own_messages.empty(); life_->own_messages.pop_front()) {
        listener_.deliver(self(), life_->own_messages.front());
    }
    return true;
}

void Group::on_segment(Member hop, const Segment& segment) {
    if (segment.to.member != self().member) {
        // Any process relays, joined or not, and one hop is enough: two leased incarnations share a witness.
        if (hop == segment.from.member && raw(segment.to.member) < size()) mail(segment.to.member, segment);
        return;
    }
    if (segment.to != self() || segment.from == self()) return;

    View::Entry* entry = life_->view.find(segment.from);
    if (entry == nullptr) {
        if (!opens_with_hello(segment) || raw(segment.from.member) >= size()) return;
        entry = &add(segment.from);
    }
    entry->sign_of_life = io_.now.steady;
    entry->link.receive(io_.now.steady, hop, segment,
                        [&](const Message& message) { on_message(segment.from, *entry, message); });
}

void Group::on_message(Incarnation from, View::Entry& entry, const Message& message) {
    journal_.observe(message);  // may take a checkpoint, which this message comes after
    ++entry.received;
    tokens_.observe(message.counter);
    if (journal_.tracing()) {
        journal_.record(event::Receive{passage(from, entry.received, message.timestamp, message.payload)});
    }
    const PeerHello* hello = std::get_if<PeerHello>(&message.payload);
    if (hello == nullptr) return listener_.deliver(from, message.payload);
    if (std::exchange(entry.greeted, true)) return;
    listener_.peer_joined(from, *hello);
    join_if_complete();
}

void Group::flush() {
    if (!life_) return;
    for (auto& [peer, entry] : life_->view.entries()) {
        if (io_.now.steady < entry.link.next_flush()) continue;
        entry.link.flush(io_.now.steady, in_touch(peer.member),
                         [&](Member hop, Segment segment) { mail(hop, std::move(segment)); });
    }
}

bool Group::congested() const {
    return life_ && std::ranges::any_of(view().entries(), [](const auto& entry) {
               return entry.second.link.backlog() >= limits::link_backlog;
           });
}

}  // namespace raa
