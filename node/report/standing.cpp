#include "node/report/standing.hpp"

#include <fmt/core.h>

#include "common/text/duration.hpp"
#include "node/group/wording.hpp"

namespace raa {

Standing StandingReport::now() const {
    if (stopping_) return Standing::stopping;
    if (!group_.started()) return Standing::forming;
    if (group_.ready()) return Standing::ready;
    if (group_.joined()) return Standing::no_majority;
    // The first answers take a moment, and their absence until then is no news.
    const bool just_formed =
        !formed_at_ || io_.now.steady < *formed_at_ + Timing{config_.settings.lease}.suspicion();
    return group_.has_majority() || just_formed ? Standing::joining : Standing::no_majority;
}

std::string StandingReport::sentence() const {
    std::vector<std::string> names;
    switch (now()) {
    case Standing::forming:
        return "no lock is granted until every member has started: " + group_.formation().progress();
    case Standing::no_majority:
        for (const Member member : all_members(group_.size())) {
            if (member != group_.self().member && !group_.in_touch(member))
                names.push_back(group_.label(member));
        }
        return fmt::format(
            "no majority: {}; no lock is granted here until {} of the {} members answer",
            names.empty() ? "answers take more than half a lease" : "no answer from " + listed(names),
            group_.size() / 2 + 1, group_.size());
    case Standing::joining:
        for (const auto& [peer, entry] : group_.roster().entries()) {
            if (!entry.greeted) names.push_back(group_.label(peer.member));
        }
        if (!names.empty())
            return fmt::format("joining: waiting for a HELLO from {}, or for its lease to end",
                               listed(names));
        return fmt::format(
            "joining: any earlier lease must run out first, which takes up to {}",
            approximately(with_margin(config_.settings.lease) + group_.formation().old_lease()));
    case Standing::ready:
        return "ready to grant locks";
    case Standing::stopping:
        break;
    }
    return "stopping: no more locks are granted here";
}

std::vector<MemberView> StandingReport::members() const {
    std::vector<MemberView> views = group_.formation().members();
    if (group_.started()) {
        for (const Member member : all_members(group_.size())) views[raw(member)].up = group_.up(member);
    }
    return views;
}

bool StandingReport::announce() {
    if (!formed_at_ && group_.started()) formed_at_ = io_.now.steady;
    const Standing before = std::exchange(announced_, now());
    if (announced_ == before) return false;
    io_.out.note(announced_ == Standing::no_majority, sentence());
    return before == Standing::ready;
}

}  // namespace raa
