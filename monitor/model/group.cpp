#include "monitor/model/group.hpp"

namespace raa::monitor {
namespace {

std::vector<Address> founders_of(const Group& group) {
    if (group.changed) return group.changed->founders;
    std::vector<Address> founders;
    founders.reserve(group.members.size());
    for (const MemberView& member : group.members) founders.push_back(member.address);
    return founders;
}

}  // namespace

std::vector<Member> Group::voters() const {
    std::vector<Member> all;
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto member = static_cast<Member>(index);
        if (role(member) == Role::voter || role(member) == Role::leaving) all.push_back(member);
    }
    return all;
}

bool Group::founded_like(const Group& other) const {
    return settings.same_but_for_size(other.settings) && founders_of(*this) == founders_of(other);
}

bool Group::keeps(Member member, const Group& earlier) const {
    return has_seat(member) && earlier.has_seat(member) &&
           members[raw(member)].address == earlier.members[raw(member)].address &&
           (removed(member) || !earlier.removed(member));
}

std::vector<Change> changes_between(const Group& earlier, const Group& later) {
    std::vector<Change> changes;
    if (!later.changed || !later.follows(earlier)) return changes;
    for (std::size_t index = 0; index < later.members.size(); ++index) {
        const auto member = static_cast<Member>(index);
        const auto was = later.keeps(member, earlier) ? std::optional{earlier.role(member)} : std::nullopt;
        if (was == later.role(member)) continue;
        changes.push_back(
            {member, was, later.role(member), later.settings.size, later.epoch(), later.changed->time});
    }
    return changes;
}

}  // namespace raa::monitor
