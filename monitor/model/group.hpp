// The group under watch, and how its members change.
#pragma once

#include "common/protocol/group.hpp"
#include "common/protocol/narration.hpp"
#include "common/text/text.hpp"

namespace raa::monitor {

struct Group {
    // What a group has once its members have changed.
    struct Changed {
        Epoch epoch{};
        std::vector<Address> founders;
        WallTime time;  // when the monitor learnt of this epoch, by a node's clock

        static void fields(auto& self, auto& field) {
            field("epoch", self.epoch);
            field("founders", self.founders);
            field("time_us", self.time);
        }
    };

    Settings settings;
    std::vector<MemberView> members;  // by Member, the removed too
    std::optional<Changed> changed;

    // Not yet printable. Names need not be unique.
    [[nodiscard]] std::string name(Member member) const {
        return has_seat(member) ? members[raw(member)].name : "member " + std::to_string(raw(member));
    }
    [[nodiscard]] std::string printable_name(Member member) const { return printable(name(member)); }
    [[nodiscard]] NameOf names() const {
        return [this](Member member) { return name(member); };
    }
    [[nodiscard]] bool has_seat(Member member) const { return raw(member) < members.size(); }
    [[nodiscard]] bool removed(Member member) const {
        return has_seat(member) && members[raw(member)].removed();
    }
    [[nodiscard]] Role role(Member member) const {
        return members.at(raw(member)).role.value_or(Role::voter);
    }
    [[nodiscard]] std::vector<Member> voters() const;
    // Whether its algorithm answers a request with a VOTE, and not with a REPLY.
    [[nodiscard]] bool uses_votes() const {
        return settings.algorithm == Algorithm::maekawa || settings.algorithm == Algorithm::central;
    }
    [[nodiscard]] Epoch epoch() const { return changed ? changed->epoch : Epoch{}; }

    // It is one group, though perhaps at another epoch.
    [[nodiscard]] bool founded_like(const Group& other) const;
    [[nodiscard]] bool follows(const Group& earlier) const {
        return epoch() > earlier.epoch() && founded_like(earlier);
    }
    // Whoever had the seat in an earlier list has it still, or was the last to have it.
    [[nodiscard]] bool keeps(Member member, const Group& earlier) const;

    static void fields(auto& self, auto& field) {
        field("settings", self.settings);
        field("members", self.members);
        field("changed", self.changed);
    }
};

// A member has a new role. Steps between two lists that the monitor saw are not told.
struct Change {
    Member member{};
    std::optional<Role> was;  // none if it is new
    Role role{};
    std::uint8_t size{};  // of the group, afterwards
    Epoch epoch{};
    WallTime time;
};

// None, unless `later` follows `earlier`.
std::vector<Change> changes_between(const Group& earlier, const Group& later);

}  // namespace raa::monitor
