// How far a node is from granting locks, as a word and as a sentence.
#pragma once

#include "node/core/locks/locks.hpp"

namespace raa {

class ReadinessTracker {
public:
    ReadinessTracker(Io& io, const NodeConfig& config, const Group& group, const Locks& locks)
        : io_{io}, config_{config}, group_{group}, locks_{locks} {}

    [[nodiscard]] Readiness now() const;
    // The sentence, and any trouble with links or members.
    [[nodiscard]] std::string summary() const;
    void refused_version(std::string why);
    [[nodiscard]] std::vector<MemberView> members() const;

    // Notes a change in the log. True if the node was ready and no longer is.
    bool announce();

private:
    [[nodiscard]] std::string sentence() const;
    [[nodiscard]] std::string disk_faults() const;

    Io& io_;
    const NodeConfig& config_;
    const Group& group_;
    const Locks& locks_;
    Readiness announced_ = Readiness::forming;
    std::optional<Instant> formed_at_;
    std::string version_refusal_;  // the latest
    Instant version_refusal_until_ = Instant::min();
};

}  // namespace raa
