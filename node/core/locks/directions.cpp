#include "node/core/locks/directions.hpp"

namespace raa {

void Directions::give(ClientId client, const call::Request& request) {
    ClientSession* session = sessions_.find(client);
    if (session == nullptr || !session->origin.remote) return;
    call::Directory directory{.self = config_.address};
    directory.leave =
        group_.detector().lease_stalled() || !locks_.ready() || locks_.draining() || locks_.stopping();
    // The advice to leave is repeated at each call, since the client may have had nowhere to go at first.
    const bool urged = directory.leave && !std::holds_alternative<call::Release>(request);
    // `stay` is not worked out at every call, since that looks at all the client's holds.
    const bool look = urged || std::holds_alternative<call::Renew>(request) || !session->directory;
    directory.stay = look ? reclaim_would_fail(*session) : session->directory->stay;
    for (const Member member : group_.members().ids()) {
        const Address& address = group_.members().address(member);
        if (address != config_.address) directory.others.push_back(address);
    }
    if (session->directory == directory && !urged) return;
    session->directory = directory;
    io_.reply(client, std::move(directory));
}

// A node whose lease has stalled does not say so. It may be the one that is cut off, and then every peer only
// seems to be missing.
bool Directions::reclaim_would_fail(const ClientSession& session) const {
    const auto missing = [&](Incarnation peer) { return group_.detector().missed_ping(peer); };
    if (std::ranges::none_of(group_.view().peers(), missing) || group_.detector().lease_stalled())
        return false;
    return std::ranges::any_of(session.requests, [&](const auto& entry) {
        const ClientRequest& request = locks_.requests().all().at(entry.second);
        return request.phase == ClientRequest::Phase::holding &&
               std::ranges::any_of(locks_.host().resilience().in_the_way_of_reclaim(request.asked), missing,
                                   &Stamp::by);
    });
}

}  // namespace raa
