#include "node/core/membership/lease.hpp"

namespace raa {

void Lease::forget_old_rounds(Instant now) {
    while (!rounds_.empty() && now >= rounds_.front().started + timing_.lease) rounds_.pop_front();
}

Ping Lease::start_round(Instant now, Token ceiling) {
    forget_old_rounds(now);
    const Round& round = rounds_.emplace_back(Round{++rounds_started_, now, leased(), ceiling});
    return {.from = self_, .round = round.number, .leased = round.said_leased, .ceiling = ceiling};
}

Round* Lease::count(Instant now, Member witness, const Pong& pong) {
    if (pong.asker != self_)
        return nullptr;  // It is for an earlier incarnation, which also counted rounds from 1.
    forget_old_rounds(now);
    if (rounds_.empty() || pong.round < rounds_.front().number || pong.round > rounds_started_)
        return nullptr;

    Round& round = rounds_[pong.round - rounds_.front().number];
    round.answered.insert(witness);
    if (pong.stored.value_or(round.ceiling) >= round.ceiling) round.confirming.insert(witness);
    if (members_->is_majority(round.answered)) {
        // The lease counts from when we sent the PING. Every witness counts our silence from a later moment.
        end_ = std::max(end_, std::optional{round.started + timing_.lease});
    }
    return &round;
}

}  // namespace raa
