#include "node/core/transport/link.hpp"

#include "common/invariant.hpp"

namespace raa {
namespace {

constexpr std::uint64_t messages_per_segment = 128;
constexpr std::uint64_t early_messages = 4'096;  // kept while an earlier one is missing
// In a larger group, the members take turns as relays. If every link used them all, one slow moment would
// cost N³ messages, and that load would keep the group slow.
constexpr std::size_t relays_at_once = 4;

}  // namespace

void Link::send(Instant due, MessagePtr message) {
    unacked_.push_back({std::move(message), due});
    transmit_at_ = std::min(transmit_at_, due);
}

void Link::receive(Instant now, Member hop, const Segment& segment, const Deliver& deliver) {
    acknowledge(segment.ack);
    if (hop != peer_.member) detour_ = hop;
    if (segment.messages.empty()) return;

    // The acknowledgement goes back by the path that the segment took, which may be the only one that works.
    // A repeated segment is acknowledged again, since the first acknowledgement may have been lost.
    owed_.insert(hop);
    ack_at_ = std::min(ack_at_, now + timing_.ack_delay());

    std::uint64_t number = segment.first;
    for (const MessagePtr& message : segment.messages) {
        if (number == delivered_ + 1 && early_.empty()) {
            deliver(*message);
            ++delivered_;
        } else if (number > delivered_ && number - delivered_ <= early_messages) {
            early_.emplace(number, message);
        }
        ++number;
    }
    while (!early_.empty() && early_.begin()->first == delivered_ + 1) {
        deliver(*early_.extract(early_.begin()).mapped());
        ++delivered_;
    }
    RAA_INVARIANT(early_.empty() || early_.begin()->first > delivered_ + 1,
                  "message {} of a link is still waiting after {}", early_.begin()->first, delivered_);
}

void Link::acknowledge(std::uint64_t ack) {
    for (; acked_ < std::min(ack, transmitted_); ++acked_) {
        unacked_.pop_front();
        retransmitted_.reset();
    }
}

void Link::flush(Instant now, bool direct, const Transmit& transmit) {
    if (now >= retransmit_at()) retransmit(now, direct, transmit);
    while (transmitted_ < sent()) {
        const std::uint64_t first = transmitted_ + 1;
        transmit_from(first, peer_.member, transmit);
        // Without this copy, each message across a cut link would wait for its retransmission.
        if (!direct && detour_) transmit_from(first, *detour_, transmit);
    }
    transmit_at_ = never;
    if (now >= ack_at_) {
        for (const Member hop : members_.ids()) {
            if (owed_.contains(hop)) transmit_from(sent() + 1, hop, transmit);
        }
        owed_ = {};  // any that remain are owed to members that have been removed
        ack_at_ = never;
    }
}

void Link::retransmit(Instant now, bool direct, const Transmit& transmit) {
    // A peer that is merely slow gets one more direct copy first: relays would add to the load that slows it.
    const bool relay = !direct || retransmitted_;
    retransmitted_ = now;
    MemberSet paths;
    paths.insert(peer_.member);
    if (relay && detour_) paths.insert(*detour_);
    const std::vector<Member>& ids = members_.ids();
    for (std::size_t tried = 0; relay && tried < ids.size() && paths.size() <= relays_at_once; ++tried) {
        // Each link starts with a different member, which spreads the load.
        const Member hop = ids[(raw(self_.member) + raw(peer_.member) + relays_tried_++) % ids.size()];
        if (hop != self_.member) paths.insert(hop);
    }
    for (const Member hop : ids) {
        if (paths.contains(hop)) transmit_from(acked_ + 1, hop, transmit);
    }
}

void Link::transmit_from(std::uint64_t first, Member hop, const Transmit& transmit) {
    RAA_INVARIANT(first > acked_ && first <= transmitted_ + 1, "a segment starts at {}, outside {} to {}",
                  first, acked_ + 1, transmitted_ + 1);
    Segment segment{.from = self_, .to = peer_, .ack = delivered_, .first = first};
    const std::uint64_t last = std::min(sent(), first + messages_per_segment - 1);
    segment.messages.reserve(last + 1 - first);
    for (std::uint64_t number = first; number <= last; ++number) {
        segment.messages.push_back(unacked_[number - acked_ - 1].message);
    }
    transmitted_ = std::max(transmitted_, last);
    owed_.erase(hop);
    if (owed_.empty()) ack_at_ = never;
    transmit(hop, std::move(segment));
}

Instant Link::retransmit_at() const {
    if (transmitted_ == acked_) return never;
    return retransmitted_ ? *retransmitted_ + 2 * timing_.retransmission()
                          : unacked_.front().sent + timing_.retransmission();
}

Instant Link::next_flush() const {
    return std::min({transmit_at_, retransmit_at(), ack_at_});
}

Duration Link::lateness(Instant now) const {
    if (unacked_.empty()) return Duration::zero();
    return std::max(now - unacked_.front().sent - 2 * timing_.ack_delay(), Duration::zero());
}

}  // namespace raa
