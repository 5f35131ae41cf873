// Tells this node's waiters when they are part of a deadlock. It changes nothing: they go on waiting.
//
// Every cycle has a nested waiter, so only a node that has one surveys the group. It prompts the nodes of the
// cycle's other waiters to look too.
#pragma once

#include "common/protocol/deadlock.hpp"
#include "node/core/services/status/collector.hpp"

namespace raa {

class DeadlockDetector {
public:
    DeadlockDetector(Io& io, Group& group, SessionTable& sessions, const Locks& locks,
                     StatusCollector& collector)
        : io_{io}, group_{group}, sessions_{sessions}, locks_{locks}, collector_{collector} {}

    void nested_request();
    void prompted();
    void step();
    [[nodiscard]] Instant next_step() const { return surveying_ ? never : due_; }

private:
    void look_within(Duration span) { due_ = std::min(due_, io_.now.steady + span); }
    void surveyed(const std::vector<Claim>& claims);
    void announce(const std::vector<Deadlock>& deadlocks);

    Io& io_;
    Group& group_;
    SessionTable& sessions_;
    const Locks& locks_;
    StatusCollector& collector_;

    Instant due_ = never;
    Duration pause_ = shortest_deadlock;  // grows while nothing new is nested
    bool prompted_{};
    bool surveying_{};
    std::vector<Claim> suspected_;  // the last survey, if it showed a cycle that has yet to be seen again
    std::set<RequestNumber> told_;
};

}  // namespace raa
