#include "node/core/transport/transport.hpp"

namespace raa {
namespace {

constexpr std::size_t stalled_backlog = 256;

event::Passage passage(Incarnation peer, std::uint64_t number, LamportTime timestamp,
                       const Payload& payload) {
    event::Passage seen{.peer = peer, .number = number, .timestamp = timestamp};
    std::visit(Overloaded{[&](const PeerHello&) { seen.kind = PeerHello::tag; },
                          [&](const UnknownMessage&) { seen.kind = UnknownMessage::tag; },
                          [&](const auto& message) { seen.kind = name_of(message.verb); }},
               payload);
    if (const auto* message = std::get_if<LockMessage>(&payload)) {
        seen.lock = message->about.lock;
        seen.stamp = message->about.stamp.time;
    } else if (const auto* count = std::get_if<CountMessage>(&payload);
               count != nullptr && !count->name.empty()) {
        seen.eventcount = count->name;
        if (count->call != 0) seen.call = count->call;
        if (count->verb == CountVerb::await || count->verb == CountVerb::forget ||
            count->verb == CountVerb::value)
            seen.value = count->value;
    } else if (const auto* cut = std::get_if<CutMessage>(&payload)) {
        seen.at = cut->at;
    }
    return seen;
}

bool opens_with_hello(const Segment& segment) {
    return segment.first == 1 && !segment.messages.empty() &&
           std::holds_alternative<PeerHello>(segment.messages.front()->payload);
}

bool says(const Payload& payload, Verb verb) {
    const auto* message = std::get_if<LockMessage>(&payload);
    return message != nullptr && message->verb == verb;
}

}  // namespace

void Transport::begin(Incarnation self) {
    self_ = self;
    peers_.clear();
    own_messages_.clear();
}

void Transport::open(Incarnation peer) {
    const bool is_new = peers_.emplace(peer, Peer{Link{self_, peer, timing_, mailer_.members()}}).second;
    RAA_INVARIANT(is_new && peer != self_, "a second link would be opened to member {}, or one to this node",
                  raw(peer.member));
}

void Transport::send(Incarnation to, Payload payload) {
    if (to == self_) return own_messages_.push_back({.payload = std::move(payload)});
    const auto found = peers_.find(to);
    if (found == peers_.end()) return;
    Peer& peer = found->second;
    peer.held_back.empty() && !stalled(peer) ? enqueue(to, peer, std::move(payload))
                                             : hold_back(peer, std::move(payload));
}

bool Transport::stalled(const Peer& peer) const {
    return peer.link.backlog() >= stalled_backlog && peer.link.lateness(io_.now.steady) > Duration::zero();
}

void Transport::hold_back(Peer& peer, Payload&& payload) {
    const auto* message = std::get_if<LockMessage>(&payload);
    const auto* slot = std::get_if<SlotMessage>(&payload);
    LamportTime time = message != nullptr ? message->about.stamp.time : LamportTime{};
    if (slot != nullptr) time = slot->request;
    const bool unsent = peer.held_back_requests.contains(time);
    if (unsent && says(payload, Verb::finished)) {
        while (const auto sibling = peer.held_back_requests.extract(time))
            peer.held_back.erase(sibling.mapped());
        return;
    }
    const auto place = peer.held_back.insert(peer.held_back.end(), std::move(payload));
    if (says(*place, Verb::request) || (unsent && (slot != nullptr || says(*place, Verb::cancel))))
        peer.held_back_requests.emplace(time, place);
}

void Transport::enqueue(Incarnation to, Peer& peer, Payload&& payload) {
    clock_.tick();
    if (journal_.tracing())
        journal_.publish(event::Send{passage(to, peer.link.sent() + 1, clock_.time(), payload)});
    // Rule 12: nobody waits for a FINISHED, so it may wait for another frame to carry it.
    const Instant due =
        io_.now.steady + (says(payload, Verb::finished) ? timing_.ack_delay() : Duration::zero());
    peer.link.send(due, std::make_shared<const Message>(clock_.time(), tokens_.counter(), journal_.vector(),
                                                        std::move(payload)));
    next_flush_ = std::min(next_flush_, due);
}

bool Transport::deliver_own_messages() {
    if (own_messages_.empty()) return false;
    for (; !own_messages_.empty(); delivering_.clear()) {
        delivering_.swap(own_messages_);
        for (const Message& message : delivering_) listener_.deliver(self_, message);
    }
    return true;
}

void Transport::receive(Member hop, const Segment& segment) {
    const Members& members = mailer_.members();
    if (segment.to.member != self_.member) {
        // A node relays even before it has joined, but only from the sender itself. One relay is enough,
        // since any two incarnations with a lease both reach some member.
        if (hop == segment.from.member && members.contains(segment.to.member))
            mailer_.mail(segment.to.member, segment);
        return;
    }
    if (segment.to != self_ || segment.from == self_ || !members.contains(segment.from.member)) return;
    if (!peers_.contains(segment.from) && !opens_with_hello(segment)) return;

    listener_.heard_from(segment.from);
    Peer& peer = peers_.at(segment.from);
    peer.link.receive(io_.now.steady, hop, segment,
                      [&](const Message& message) { on_message(segment.from, peer, message); });
    // Its acknowledgement may have made room for what is held back.
    next_flush_ = std::min(next_flush_, peer.held_back.empty() ? peer.link.next_flush() : io_.now.steady);
}

void Transport::on_message(Incarnation from, Peer& peer, const Message& message) {
    clock_.receive(message.timestamp);
    journal_.observe(message.vector);
    tokens_.observe(message.counter);
    ++peer.received;
    if (journal_.tracing()) {
        journal_.publish(event::Receive{passage(from, peer.received, message.timestamp, message.payload)});
    }
    listener_.deliver(from, message);
}

void Transport::flush(bool everything) {
    if (!everything && io_.now.steady < next_flush_) return;
    next_flush_ = never;
    for (auto& [to, peer] : peers_) {
        flush(to, peer, everything);
        next_flush_ = std::min(next_flush_, peer.link.next_flush());
    }
}

void Transport::flush(Incarnation to, Peer& peer, bool everything) {
    if (!peer.held_back.empty() && !stalled(peer)) {
        for (Payload& payload : std::exchange(peer.held_back, {})) enqueue(to, peer, std::move(payload));
        peer.held_back_requests.clear();
    }
    if (!everything && io_.now.steady < peer.link.next_flush()) return;
    peer.link.flush(io_.now.steady, listener_.in_touch(to.member),
                    [&](Member hop, Segment segment) { mailer_.mail(hop, std::move(segment)); });
}

bool Transport::congested() const {
    return std::ranges::any_of(
        peers_, [](const auto& entry) { return entry.second.backlog() >= limits::link_backlog; });
}

std::vector<LinkCounts> Transport::counts() const {
    std::vector<LinkCounts> all;
    all.reserve(peers_.size());
    for (const auto& [to, peer] : peers_) all.push_back({to, peer.link.sent(), peer.received});
    return all;
}

}  // namespace raa
