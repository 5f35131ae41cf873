// Rule 27: the next step from a list of members towards a command's goal. It decides nothing about safety,
// beyond changing one voter at a time.
#pragma once

#include <map>

#include "node/core/base/members.hpp"

namespace raa {

struct Goal {
    std::optional<Address> add;
    std::optional<Address> remove;
    bool force{};  // even if the eventcounts of `remove` are lost with it
};

// As the command's node sees it.
struct Situation {
    const Members& members;
    MemberSet up;
    MemberSet leased;  // it has an incarnation in the view
    std::vector<Address> applicants;
    bool inherited{};        // the heir has stored the eventcounts of the member that is leaving
    bool joining_overdue{};  // the member that is joining has had time enough to answer
    std::uint64_t random{};
    std::map<Member, std::vector<std::string>> eventcounts;  // the names that each owns, if it owns any
};

struct Step {
    enum class Kind : std::uint8_t { propose, await_applicant, wait, refuse, done };
    Kind kind{};
    std::string text;  // what it does, what it waits for, or why it cannot
    MemberList list;   // to propose
};

Step plan(const Goal& goal, const Situation& situation);
// The same members, in the next epoch.
MemberList successor(const Situation& situation);

}  // namespace raa
