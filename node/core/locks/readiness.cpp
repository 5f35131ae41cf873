#include "node/core/locks/readiness.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {

Readiness ReadinessTracker::now() const {
    if (locks_.stopping()) return Readiness::stopping;
    if (!group_.started()) return Readiness::forming;
    if (locks_.ready()) return Readiness::ready;
    if (locks_.can_ask()) return Readiness::no_majority;
    // The first answers take a moment, and their absence until then is no news.
    const bool just_formed =
        !formed_at_ || io_.now.steady < *formed_at_ + Timing{config_.settings.lease}.suspicion();
    return group_.detector().has_majority() || just_formed ? Readiness::joining : Readiness::no_majority;
}

std::string ReadinessTracker::summary() const {
    std::string text = sentence() + group_.detector().troubles();
    if (io_.now.steady < version_refusal_until_) text += "; " + version_refusal_;
    return text;
}

void ReadinessTracker::refused_version(std::string why) {
    // While the other node runs, it sends a PING or an INTRODUCE more often than this.
    const Duration shown_for = std::max<Duration>(config_.settings.lease, std::chrono::seconds{5});
    version_refusal_ = std::move(why);
    version_refusal_until_ = io_.now.steady + shown_for;
}

std::string ReadinessTracker::sentence() const {
    std::vector<std::string> names;
    switch (now()) {
    case Readiness::forming:
        if (config_.join)
            return "no lock is granted until this node is a member: " + group_.formation().progress();
        return "no lock is granted until every member has started: " + group_.formation().progress();
    case Readiness::no_majority:
        if (locks_.lacks_tokens())
            return "no majority can store higher tokens, so no lock is granted" + disk_faults();
        for (const Member member : group_.members().ids()) {
            if (member != group_.self().member && !group_.detector().in_touch(member))
                names.push_back(group_.label(member));
        }
        return fmt::format(
            "no majority: {}; no lock is granted here until {} of the {} members answer",
            names.empty() ? "answers take more than half a lease" : "no answer from " + listed(names),
            group_.members().voters().size() / 2 + 1, group_.members().voters().size());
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
        if (locks_.role() == Role::joining)
            return "no lock is granted here until `raa member add` has finished";
        if (locks_.role() == Role::leaving)
            return "drained: this node is being removed from its group, and grants nothing new";
        return (locks_.draining()
                    ? "drained: nothing new is granted here until `raa drain --undo` or a restart"
                : group_.joined() ? "ready to grant locks"
                                  : "ready to grant locks; eventcounts and checkpoints wait until an earlier "
                                    "lease has run out") +
               disk_faults();
    case Readiness::stopping:
        break;
    }
    return "stopping: no more locks are granted here";
}

std::string ReadinessTracker::disk_faults() const {
    std::string text;
    for (const Member member : group_.members().ids()) {
        const std::optional<std::string>& fault = group_.detector().disk_fault(member);
        if (!fault || !group_.detector().in_touch(member)) continue;
        text +=
            fmt::format("; {} cannot write its state directory: {}", group_.label(member), printable(*fault));
    }
    return text;
}

std::vector<MemberView> ReadinessTracker::members() const {
    std::vector<MemberView> views = group_.formation().members();
    for (const Member member : group_.members().ids()) {
        MemberView& view = views.at(raw(member));
        view.up = group_.detector().up(member);
        if (!group_.detector().in_touch(member)) continue;
        view.disk_fault = group_.detector().disk_fault(member);
        view.clients = group_.detector().clients(member);
    }
    for (MemberView& view : views) {
        if (view.address == config_.address) view.clients = group_.client_list();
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
