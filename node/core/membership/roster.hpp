// Rules F10 and 20: a member answers whoever introduces itself, and spreads each new list of members.
#pragma once

#include <utility>

#include "node/core/membership/introductions.hpp"
#include "node/core/membership/stored_group.hpp"

namespace raa {

class Roster {
public:
    Roster(Io& io, const NodeConfig& config, Storage& storage, Introductions& introductions,
           Membership membership);

    void receive(const Introduce& theirs);
    void step();

    [[nodiscard]] const Membership& membership() const { return membership_; }
    [[nodiscard]] Duration old_lease() const;  // what is left of it (rule F7)

    // A list that another member has told of. It comes back in `adopt` once it is stored.
    std::optional<MemberList> take_later_list() { return std::exchange(later_list_, std::nullopt); }
    void adopt(const MemberList& list);
    void tell(const Address& to) { introductions_.tell(to, introduction()); }
    void ask(const Address& to) { introductions_.ask(to, introduction()); }
    [[nodiscard]] std::vector<Address> applicants() const;

private:
    [[nodiscard]] Introduce introduction() const;
    [[nodiscard]] std::string misfit(const Introduce& theirs) const;
    void abandon(std::uint64_t lineage);
    void hear_applicant(const Introduce& theirs);
    void greet(const std::set<Address>& addresses);
    void check_command_line();

    Io& io_;
    const NodeConfig& config_;
    Storage& storage_;
    Introductions& introductions_;
    Membership membership_;
    Instant old_lease_ends_;
    std::optional<MemberList> later_list_;
    std::map<Address, Instant> applicants_;  // until when each counts as waiting
    bool command_line_outdated_ = false;
};

}  // namespace raa
