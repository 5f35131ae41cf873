#include "node/core/services/members/plan.hpp"

#include <fmt/format.h>

#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

class Planner {
public:
    Planner(const Goal& goal, const Situation& situation) : goal_{goal}, now_{situation} {}

    [[nodiscard]] Step next_step() const {
        if (const std::optional<Member> joining = list_.find(Role::joining)) return finish_adding(*joining);
        if (const std::optional<Member> leaving = list_.find(Role::leaving)) return finish_removing(*leaving);
        const std::optional<Member> unwanted = goal_.remove ? list_.find(*goal_.remove) : std::nullopt;
        // Before the addition, so that a replacement is not left half done.
        if (unwanted && !now_.up.contains(*unwanted) && !may_lose_belongings(*unwanted))
            return refuse_to_lose_belongings(*unwanted);
        if (goal_.add && !list_.find(*goal_.add)) return begin_adding(*goal_.add);
        if (unwanted) return begin_removing(*unwanted);
        return {Step::Kind::done};
    }

private:
    [[nodiscard]] Step begin_adding(const Address& newcomer) const {
        if (now_.members.ids().size() == limits::members) {
            return {Step::Kind::refuse,
                    fmt::format("the group has {} members, which is the limit; remove one first",
                                limits::members)};
        }
        if (std::ranges::count(now_.applicants, newcomer) == 0) {
            const std::string others =
                now_.applicants.empty() ? "" : "; those that have called are " + listed(now_.applicants);
            return {Step::Kind::await_applicant,
                    fmt::format("waiting for {} to be started with --join{}", newcomer.text(), others)};
        }
        MemberList next = successor(now_);
        const Seat seat{newcomer, Role::joining, next.epoch, next.epoch};
        if (next.seats.size() < limits::members) {
            next.seats.push_back(seat);
        } else {
            *std::ranges::min_element(next.seats, {}, [](const Seat& it) {
                return std::pair{it.taken(), it.since};
            }) = seat;
        }
        return {Step::Kind::propose,
                fmt::format("giving {} a seat, which does not count yet", newcomer.text()), next};
    }

    [[nodiscard]] Step finish_adding(Member member) const {
        if (goal_.remove == address(member)) return give(member, Role::removed, "undoing the addition of {}");
        if (live(member)) return give(member, Role::voter, "{} has answered, and is to count in majorities");
        if (now_.joining_overdue)
            return give(member, Role::removed, "{} has not answered; undoing its addition");
        return {Step::Kind::wait, fmt::format("waiting for {} to answer", address(member).text())};
    }

    [[nodiscard]] Step begin_removing(Member member) const {
        if (now_.members.voters().size() == 1) {
            return {Step::Kind::refuse,
                    fmt::format("{} is the only member; add another first, or just stop it",
                                address(member).text())};
        }
        if (!majority_without(member)) {
            return {
                Step::Kind::refuse,
                fmt::format(
                    "without {}, no live majority would be left, as there is no answer from {}; bring that "
                    "back or remove it first",
                    address(member).text(), listed(down_but_for(address(member))))};
        }
        Step step = give(member, Role::leaving, "{} is to leave");
        step.list.heir = heir_of(member);
        return step;
    }

    [[nodiscard]] Step finish_removing(Member member) const {
        const bool gone = !now_.up.contains(member) && !now_.leased.contains(member);
        const bool went_with_belongings = gone && !now_.handed_over && !may_lose_belongings(member);
        if (goal_.add == address(member) || !majority_without(member) || went_with_belongings) {
            Step step = give(member, Role::voter, "undoing the removal of {}");
            step.list.heir.reset();
            return step;
        }
        if (!now_.up.contains(*list_.heir) && !(gone && now_.handed_over)) {
            Step step = give(member, Role::leaving, "the heir of {} is down; naming another");
            step.list.heir = heir_of(member);
            return step;
        }
        if (!(now_.drained && now_.handed_over) && !gone) {
            return {
                Step::Kind::wait,
                fmt::format(fmt::runtime(now_.up.contains(member)
                                             ? "waiting for the holds on {} to end; `raa status` shows them"
                                             : "{} is silent; waiting for its lease to run out"),
                            address(member).text())};
        }
        Step step = give(member, Role::removed, "removing {}");
        if (const std::string kinds = kept_by(member, &Belongings::kind); !kinds.empty()) {
            step.text += now_.handed_over
                             ? fmt::format("; its {} move to {}", kinds, address(*list_.heir).text())
                             : fmt::format(", which is down; its {} are lost", kinds);
        }
        std::ranges::replace(step.list.homes, member, *list_.heir);
        step.list.heir.reset();
        return step;
    }

    // --force covers only the member that its own command names.
    [[nodiscard]] bool may_lose_belongings(Member member) const {
        return now_.kept_only_by(member).empty() || (goal_.force && goal_.remove == address(member));
    }

    [[nodiscard]] Step refuse_to_lose_belongings(Member member) const {
        return {Step::Kind::refuse,
                fmt::format("{} does not answer, and it alone has {}; start it and run this again, or add "
                            "--force to give up its {}",
                            address(member).text(), kept_by(member, &Belongings::description),
                            kept_by(member, &Belongings::kind))};
    }

    [[nodiscard]] std::string kept_by(Member member, std::string Belongings::*words) const {
        std::vector<std::string> all;
        for (const Belongings& belongings : now_.kept_only_by(member)) all.push_back(belongings.*words);
        return all.empty() ? "" : listed(all);
    }

    [[nodiscard]] Step give(Member member, Role role, fmt::format_string<std::string> text) const {
        MemberList next = successor(now_);
        next[member].role = role;
        next[member].since = next.epoch;
        return {Step::Kind::propose, fmt::format(text, address(member).text()), next};
    }

    // Of the other members that are up, the one that has the fewest of the founders' shares.
    [[nodiscard]] Member heir_of(Member member) const {
        return std::ranges::min(now_.members.ids(), {}, [&](Member id) {
            return std::tuple{id == member, !now_.up.contains(id), std::ranges::count(list_.homes, id)};
        });
    }

    [[nodiscard]] bool majority_without(Member member) const {
        const std::size_t others = now_.members.voters().size() - 1;
        return 2 * (others - down_but_for(address(member)).size()) > others;
    }

    [[nodiscard]] std::vector<Address> down_but_for(const Address& exempt) const {
        std::vector<Address> down;
        for (const Member id : now_.members.ids()) {
            if (list_[id].votes() && !now_.up.contains(id) && address(id) != exempt)
                down.push_back(address(id));
        }
        return down;
    }

    [[nodiscard]] bool live(Member id) const { return now_.up.contains(id) && now_.leased.contains(id); }
    [[nodiscard]] const Address& address(Member id) const { return list_[id].address; }

    const Goal& goal_;
    const Situation& now_;
    const MemberList& list_ = now_.members.list();
};

}  // namespace

Step plan(const Goal& goal, const Situation& situation) {
    return Planner{goal, situation}.next_step();
}

MemberList successor(const Situation& situation) {
    MemberList list = situation.members.list();
    if (!list.changed()) list.lineage = situation.random;
    list.epoch = next(list.epoch);
    return list;
}

}  // namespace raa
