// What PINGs and PONGs show of each member beyond its being up: how far away it is, and whether it keeps
// restarting. It only watches them, and decides how long we wait and what we say.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "common/protocol/timing.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class PeerHealth {
public:
    // `label` gives a member's printable name.
    PeerHealth(Io& io, Timing timing, std::function<std::string(Member)> label)
        : io_{io}, timing_{timing}, label_{std::move(label)} {}

    void note_pings();  // those in the outbox
    void receive(const Frame& frame);

    [[nodiscard]] Duration round_trip(Member member) const;  // at most half a lease
    [[nodiscard]] std::string troubles() const;              // each after "; "

private:
    struct Sent {
        Incarnation from;
        std::uint64_t round{};
        Instant when;
    };
    struct Peer {
        Instant answered;
        Duration round_trip{};
        std::optional<Instant> slow_since;
        std::map<Incarnation, Instant> incarnations;  // when each was last heard
        bool reported{};
    };

    void on_ping(Peer& peer, const Ping& ping) const;
    void on_pong(Peer& peer, const Pong& pong) const;
    [[nodiscard]] bool too_slow(const Peer& peer) const;
    [[nodiscard]] bool keeps_restarting(const Peer& peer) const;
    [[nodiscard]] std::string trouble(Member member, const Peer& peer) const;

    Io& io_;
    Timing timing_;
    std::function<std::string(Member)> label_;
    std::deque<Sent> sent_;  // the lease forgets a round after L, and a PONG that is too slow comes later
    std::map<Member, Peer> peers_;
};

}  // namespace raa
