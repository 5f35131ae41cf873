// Rules 1 and 3: an incarnation's rounds of PINGs, and the lease that a majority's PONGs extend.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "common/protocol/peer.hpp"
#include "common/protocol/timing.hpp"
#include "node/core/base/members.hpp"

namespace raa {

struct Round {
    std::uint64_t number{};
    Instant started;
    bool said_leased{};  // in its PING
    Token ceiling{};     // proposed in its PING
    MemberSet answered;
    MemberSet confirming;  // the witnesses that have stored that ceiling

    // The view's evidence, for rules 4 and 5.
    MemberSet read;                           // the witnesses whose horizon was long enough for a quorum read
    std::set<Incarnation> leased;             // whom those list as leased
    std::map<Incarnation, MemberSet> silent;  // for each peer, the witnesses that found it silent long enough
    Token highest_ceiling{};                  // of any witness in `read` or `silent`
};

class Lease {
public:
    Lease(Incarnation self, Timing timing, const Members& members)
        : self_{self}, timing_{timing}, members_{&members} {}

    Ping start_round(Instant now, Token ceiling);
    [[nodiscard]] std::uint64_t rounds_started() const { return rounds_started_; }
    [[nodiscard]] const Round* latest() const { return rounds_.empty() ? nullptr : &rounds_.back(); }
    void forget_rounds() { rounds_.clear(); }  // rule 21

    // The round that the PONG answers, with it counted; null if it answers none that still matters.
    Round* count(Instant now, Member witness, const Pong& pong);

    [[nodiscard]] bool leased() const { return end_.has_value(); }
    [[nodiscard]] std::optional<Instant> end() const { return end_; }
    // Ask this before handling any input. An expired lease is final, as the others may have dropped us.
    [[nodiscard]] bool expired(Instant now) const { return end_ && now >= *end_; }

private:
    void forget_old_rounds(Instant now);

    Incarnation self_;
    Timing timing_;
    const Members* members_;
    std::deque<Round> rounds_;
    std::uint64_t rounds_started_ = 0;
    std::optional<Instant> end_;
};

}  // namespace raa
