// Which eventcounts have ever been advanced, and who owns each. Every node keeps the whole list, so that an
// owner that restarts without its memory learns what it has lost, and so that --new-group moves no
// eventcount. A record names a founder's share, which the list of members gives to that founder or its heir.
#pragma once

#include <map>

#include "node/core/membership/group.hpp"

namespace raa {

class OwnershipTable {
public:
    OwnershipTable(const Group& group, Storage& storage) : group_{group}, storage_{storage} {}

    void load();
    void learn(const Ownership& record);
    void learn(const std::string& name, Member owner);
    void learn(Member from, const PeerHello& hello);
    void members_changed() { count_hellos(); }

    [[nodiscard]] bool has(const std::string& name) const { return owners_.contains(name); }
    [[nodiscard]] std::size_t size() const { return owners_.size(); }
    [[nodiscard]] Member hashed_share(const std::string& name) const;  // where a new eventcount goes
    [[nodiscard]] Member owner(const std::string& name) const;
    [[nodiscard]] std::vector<Ownership> all() const;

    // We have met a majority, and a majority has each ownership record, so we know whom to ask.
    [[nodiscard]] bool complete() const;
    // We know each ownership record of our own too. The majority that had it may have included our memory,
    // now lost.
    [[nodiscard]] bool recovered() const { return complete() && !storage_.draft().hellos_needed; }

private:
    [[nodiscard]] std::optional<Member> share_of(std::optional<Member> owner) const;
    [[nodiscard]] std::size_t other_voters() const;
    void count_hellos();

    const Group& group_;
    Storage& storage_;
    MemberSet told_by_;
    std::map<std::string, std::optional<Member>> owners_;
};

}  // namespace raa
