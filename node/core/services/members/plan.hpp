// Rule 27: the next step from a list of members towards a command's goal. It decides nothing about safety,
// beyond changing one voter at a time.
#pragma once

#include <functional>

#include "node/core/services/service.hpp"

namespace raa {

struct Goal {
    std::optional<Address> add;
    std::optional<Address> remove;
    bool force{};  // even if what only `remove` keeps is lost with it
};

// The group, as the node that runs the command sees it.
struct Situation {
    const Members& members;
    MemberSet up;
    MemberSet leased;  // the members that have an incarnation in the view
    std::vector<Address> applicants;
    bool drained{};          // the member that is leaving has no holds left
    bool handed_over{};      // its heir has stored what it keeps
    bool joining_overdue{};  // the member that is joining has had time enough to answer
    std::uint64_t random{};
    std::function<std::vector<Belongings>(Member)> kept_only_by;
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
