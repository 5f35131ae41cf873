// Rule 6: messages between two incarnations, delivered exactly once and in order over paths that lose, repeat
// and reorder them. A path is named by its first hop: the peer itself, or a member that relays.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "common/protocol/peer.hpp"
#include "common/protocol/timing.hpp"
#include "node/core/base/members.hpp"

namespace raa {

class Link {
public:
    using MessagePtr = std::shared_ptr<const Message>;
    using Deliver = std::function<void(const Message&)>;
    using Transmit = std::function<void(Member hop, Segment)>;

    Link(Incarnation self, Incarnation peer, Timing timing, const Members& members)
        : self_{self}, peer_{peer}, timing_{timing}, members_{members} {}

    // The message goes out at `due`, or sooner if another segment does.
    void send(Instant due, MessagePtr message);
    void receive(Instant now, Member hop, const Segment& segment, const Deliver& deliver);

    // Transmits what is due. `direct` says whether the peer has lately answered without a relay.
    void flush(Instant now, bool direct, const Transmit& transmit);
    [[nodiscard]] Instant next_flush() const;

    [[nodiscard]] std::uint64_t sent() const { return acked_ + unacked_.size(); }
    [[nodiscard]] std::size_t backlog() const { return unacked_.size(); }
    // How long the oldest message has waited for its acknowledgement, beyond what a healthy link needs.
    [[nodiscard]] Duration lateness(Instant now) const;

private:
    struct Unacked {
        MessagePtr message;
        Instant sent;
    };

    void acknowledge(std::uint64_t ack);
    void retransmit(Instant now, bool direct, const Transmit& transmit);
    void transmit_from(std::uint64_t first, Member hop, const Transmit& transmit);
    [[nodiscard]] Instant retransmit_at() const;

    Incarnation self_;
    Incarnation peer_;
    Timing timing_;
    const Members& members_;

    std::deque<Unacked> unacked_;
    std::uint64_t acked_ = 0;
    std::uint64_t transmitted_ = 0;
    Instant transmit_at_ = never;
    std::optional<Instant> retransmitted_;  // the last time; an acknowledgement resets it
    std::optional<Member> detour_;          // the latest relay that worked
    std::size_t relays_tried_ = 0;

    std::uint64_t delivered_ = 0;
    std::map<std::uint64_t, MessagePtr> early_;
    MemberSet owed_;  // paths that brought messages, and have had no acknowledgement since
    Instant ack_at_ = never;
};

}  // namespace raa
