// Whether the group can do without any one member, for `raa status --safe-to-restart`.
//
// A restarted node reclaims its holds with the help of a majority of others that have joined, and whose
// witnesses have been listening for long enough to prove a lease over. Each member answers for itself.
#pragma once

#include "node/core/locks/readiness.hpp"

namespace raa {

class RestartCheck {
public:
    RestartCheck(const NodeConfig& config, const Group& group, const Storage& storage, const Sweeps& sweeps,
                 const ReadinessTracker& readiness)
        : config_{config}, group_{group}, storage_{storage}, sweeps_{sweeps}, readiness_{readiness} {}

    // Why the others cannot count on this node, to follow its name. Empty if they can.
    [[nodiscard]] std::string own_lack() const;

    // `lacks` has an entry for each other member that has just answered.
    using Lacks = std::map<Member, std::string>;
    [[nodiscard]] std::vector<std::string> obstacles(const Lacks& lacks) const;

private:
    [[nodiscard]] std::string lack_of_witness() const;
    [[nodiscard]] std::string lack_in_view() const;

    const NodeConfig& config_;
    const Group& group_;
    const Storage& storage_;
    const Sweeps& sweeps_;
    const ReadinessTracker& readiness_;
};

}  // namespace raa
