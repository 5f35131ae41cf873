// Which eventcounts have ever been advanced, and who owns each. Every node keeps the whole table, so that an
// owner that restarts without its memory learns what it has lost, and so that --new-group moves no
// eventcount.
//
// The names are divided into shares, one for each founder of the group. An ownership record names a share,
// and MemberList::homes says which member has that share now: the founder, or its heir.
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
    void add_to_hello(PeerHello& hello) const;

    [[nodiscard]] bool has(const std::string& name) const { return owners_.contains(name); }
    [[nodiscard]] std::size_t size() const { return owners_.size(); }
    [[nodiscard]] Member hashed_share(const std::string& name) const;  // where a new eventcount goes
    [[nodiscard]] Ownership record_of(const std::string& name) const;
    [[nodiscard]] Member owner(const Ownership& record) const;
    [[nodiscard]] Member owner(const std::string& name) const { return owner(record_of(name)); }
    [[nodiscard]] std::vector<std::string> names_of(Member member) const;  // whose values it has
    [[nodiscard]] std::vector<Ownership> all() const;

    // The table has every eventcount of the other members, so we know whom to ask. A majority stores each
    // ownership record, and we have had the HELLOs of a majority.
    [[nodiscard]] bool complete() const;
    // The table has every eventcount of our own too. After a lost disk that takes more HELLOs, because this
    // member may have been one of the majority that stored the ownership record.
    [[nodiscard]] bool recovered() const { return complete() && !storage_.draft().hellos_needed; }

private:
    [[nodiscard]] std::optional<Member> share_of(std::optional<Member> owner) const;
    [[nodiscard]] std::size_t other_voters() const;
    void count_hellos();

    const Group& group_;
    Storage& storage_;
    MemberSet told_by_;                                    // the members whose HELLOs we have had
    std::map<std::string, std::optional<Member>> owners_;  // the share of each name
};

}  // namespace raa
