#include "node/core/status/readiness.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {

Readiness ReadinessTracker::now() const {
    if (stopping_) return Readiness::stopping;
    if (!group_.started()) return Readiness::forming;
    if (group_.ready()) return Readiness::ready;
    if (group_.joined()) return Readiness::no_majority;
    // The first answers take a moment, and their absence until then is no news.
    const bool just_formed =
        !formed_at_ || io_.now.steady < *formed_at_ + Timing{config_.settings.lease}.suspicion();
    return group_.has_majority() || just_formed ? Readiness::joining : Readiness::no_majority;
}

std::string ReadinessTracker::sentence() const {
    std::vector<std::string> names;
    switch (now()) {
    case Readiness::forming:
        return "no lock is granted until every member has started: " + group_.formation().progress();
    case Readiness::no_majority:
        for (const Member member : all_members(group_.size())) {
            if (member != group_.self().member && !group_.in_touch(member))
                names.push_back(group_.label(member));
        }
        return fmt::format(
            "no majority: {}; no lock is granted here until {} of the {} members answer",
            names.empty() ? "answers take more than half a lease" : "no answer from " + listed(names),
            group_.size() / 2 + 1, group_.size());
    case Readiness::joining:
        for (const auto& [peer, entry] : group_.view().entries()) {
            if (!entry.greeted) names.push_back(group_.label(peer.member));
        }
        if (!names.empty())
            return fmt::format("joining: waiting for a HELLO from {}, or for its lease to end",
                               listed(names));
        return fmt::format(
            "joining: any earlier lease must run out first, which takes up to {}",
            approximately(with_margin(config_.settings.lease) + group_.formation().old_lease()));
    case Readiness::ready:
        return "ready to grant locks";
    case Readiness::stopping:
        break;
    }
    return "stopping: no more locks are granted here";
}

std::vector<MemberView> ReadinessTracker::members() const {
    std::vector<MemberView> views = group_.formation().members();
    if (group_.started()) {
        for (const Member member : all_members(group_.size())) views[raw(member)].up = group_.up(member);
    }
    return views;
}

bool ReadinessTracker::announce() {
    if (!formed_at_ && group_.started()) formed_at_ = io_.now.steady;
    const Readiness before = std::exchange(announced_, now());
    if (announced_ == before) return false;
    io_.out.log(announced_ == Readiness::no_majority, sentence());
    return before == Readiness::ready;
}

}  // namespace raa
