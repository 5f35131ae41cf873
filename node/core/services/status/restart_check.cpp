#include "node/core/services/status/restart_check.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {

std::string RestartCheck::own_lack() const {
    if (readiness_.now() == Readiness::stopping) return "is stopping";
    if (!group_.joined()) return "has yet to join";
    if (!group_.has_useful_lease()) return "is not in contact with a majority";
    if (storage_.fault()) return "cannot write its state directory";
    if (!sweeps_.has_caught_up()) return "has yet to copy the durable holds and the records of `raa once`";
    if (!storage_.covers(storage_.draft().ceiling)) return "is still writing its state directory";
    if (const std::optional<MemberList>& list = storage_.draft().list;
        list && list->epoch > group_.members().epoch())
        return "is in the middle of a change of members";
    if (std::string lack = lack_in_view(); !lack.empty()) return lack;
    return lack_of_witness();
}

std::string RestartCheck::lack_in_view() const {
    for (const Member member : group_.members().ids()) {
        const auto incarnations = std::ranges::count(group_.view().peers(), member, &Incarnation::member);
        if (incarnations > (member == group_.self().member ? 0 : 1))
            return fmt::format("waits for an earlier lease of {} to run out", group_.label(member));
        if (member != group_.self().member && (incarnations == 0 || !group_.detector().in_touch(member)))
            return fmt::format("is not in touch with {}", group_.label(member));
    }
    for (const auto& [peer, entry] : group_.view().entries()) {
        if (!entry.greeted || group_.detector().suspects(peer))
            return fmt::format("waits to hear from {}", group_.label(peer.member));
    }
    return {};
}

std::string RestartCheck::lack_of_witness() const {
    Duration round_trip{};
    for (const Member member : group_.members().ids())
        round_trip = std::max(round_trip, group_.detector().round_trip(member));
    const Timing timing{config_.settings.lease};
    const Duration needed = timing.expiry_threshold(std::min(round_trip, timing.useful_lease()));
    if (group_.horizon() > needed) return {};
    return fmt::format("has yet to be up for {}", approximately(with_margin(timing.lease)));
}

std::vector<std::string> RestartCheck::obstacles(const Lacks& lacks) const {
    const std::size_t size = group_.started() ? group_.members().voters().size() : config_.settings.size;
    if (size < 3) return {fmt::format("a group of {} has no majority without one member", size)};
    if (!group_.started()) return {"the group has yet to form"};

    std::vector<std::string> all;
    for (const Member member : group_.members().ids()) {
        std::string lack = "does not answer";
        if (member == group_.self().member) {
            lack = own_lack();
        } else if (const auto said = lacks.find(member); said != lacks.end()) {
            lack = clip(said->second, limits::name_bytes);
        }
        if (!lack.empty()) all.push_back(fmt::format("{} {}", group_.label(member), lack));
    }
    return all;
}

}  // namespace raa
