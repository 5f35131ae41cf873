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
    bool flagged{};   // its PING said "leased"
    Token ceiling{};  // that its PING proposed
    MemberSet answered;
    MemberSet confirming;  // they will not forget that ceiling

    // The view's evidence, for rules 4 and 5.
    MemberSet vouching;                       // their horizon is long enough
    std::set<Incarnation> leased;             // according to those
    std::map<Incarnation, MemberSet> silent;  // who found each silent for long enough
    Token highest_ceiling{};                  // known to any witness in `vouching` or `silent`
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
    // Ask before handling any input: the others may have proved an expired lease over, so it is final.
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
