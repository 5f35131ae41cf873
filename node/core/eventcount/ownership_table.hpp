// Which eventcounts have ever been advanced, and who owns each. Every node keeps the whole list, so that an
// owner that restarts without its memory learns what it has lost, and so that --new-group moves no
// eventcount.
#pragma once

#include <map>
#include <set>

#include "node/core/membership/group.hpp"

namespace raa {

class OwnershipTable {
public:
    OwnershipTable(const NodeConfig& config, const Group& group, Storage& storage)
        : config_{config}, group_{group}, storage_{storage} {}

    void load();
    void learn(const Ownership& record);
    void learn(Member from, const PeerHello& hello);

    [[nodiscard]] bool has(const std::string& name) const { return owners_.contains(name); }
    [[nodiscard]] std::size_t size() const { return owners_.size(); }
    [[nodiscard]] Member owner(const std::string& name) const;
    [[nodiscard]] std::vector<Ownership> all() const;

    // We have met a majority, and a majority has each ownership record, so we know whom to ask.
    [[nodiscard]] bool complete() const;
    // We know each ownership record of our own too. The majority that had it may have included our memory,
    // now lost.
    [[nodiscard]] bool recovered() const { return complete() && !storage_.draft().hellos_needed; }

private:
    const NodeConfig& config_;
    const Group& group_;
    Storage& storage_;
    std::set<Member> told_by_;
    std::map<std::string, std::optional<Member>> owners_;
};

}  // namespace raa
