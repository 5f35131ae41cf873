#include "node/core/membership/applying.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {

std::optional<Membership> receive_as_applicant(Io& io, const NodeConfig& config, Introductions& introductions,
                                               const Introduce& theirs) {
    if (!theirs.list) return std::nullopt;
    const Settings& settings = theirs.agreement.settings;
    if (!settings.same_but_for_size(config.settings)) {
        if (settings.lease >= shortest_lease && settings.lease <= longest_lease) io.out.settings = settings;
        return std::nullopt;
    }
    if (!introductions.heard_anybody()) {
        io.info(fmt::format("has found the group {}, which runs {} with a lease of {}", quote(settings.group),
                            name_of(settings.algorithm), exactly(settings.lease)));
    }
    introductions.remember(theirs);
    if (theirs.list->find(config.address)) return Membership{theirs.agreement, *theirs.list, theirs.legacy};
    if (settings.ephemeral) io.out.refused.emplace(ExitCode::settings, has_no_seat(config.address, theirs));
    // It calls every member, since the operator may add it at any of them.
    for (const Address& member : theirs.list->addresses()) introductions.hear_of(member);
    return std::nullopt;
}

std::string progress_of_applicant(const NodeConfig& config, const Introductions& introductions) {
    if (introductions.heard_anybody())
        return "waiting to be added; on a member, run: raa member add " + config.address.text();
    return fmt::format("waiting for an answer from the group of {}, which must have formed",
                       listed(config.peers));
}

}  // namespace raa
