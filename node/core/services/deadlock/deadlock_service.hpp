// Tells this node's waiters when they are part of a deadlock. It changes nothing: they go on waiting.
//
// Every cycle has a nested waiter, so only a node that has one takes a census. It prompts the nodes of the
// cycle's other waiters to look too.
#pragma once

#include "common/protocol/deadlock.hpp"
#include "node/core/services/status/census.hpp"

namespace raa {

class DeadlockService final : public Service {
public:
    using Service::Service;

    void on_mail(Member from, const DeadlockPrompt& prompt);
    void requested(const ClientRequest& request) override;
    void step() override;
    [[nodiscard]] Instant next_step() const override { return counting_ ? never : due_; }

private:
    void look_within(Duration span) { due_ = std::min(due_, io_.now.steady + span); }
    void examine(const std::vector<Claim>& claims);
    void announce(const std::vector<Deadlock>& deadlocks);

    Instant due_ = never;
    Duration pause_ = shortest_deadlock;  // grows while nothing new is nested
    bool prompted_{};
    bool counting_{};               // a census is under way
    std::vector<Claim> suspected_;  // the last census, if it showed a cycle that has yet to be seen again
    std::set<RequestNumber> told_;
};

}  // namespace raa
