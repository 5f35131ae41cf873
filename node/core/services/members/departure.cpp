#include "node/core/services/members/departure.hpp"

namespace raa {

void Departure::begin() {
    locks_.set_role(group_.members().list()[group_.self().member].role);
    drained_ = false;
}

void Departure::peer_added(Incarnation peer) {
    if (drained_ && locks_.role() == Role::leaving)
        group_.transport().send(peer, ChangeMessage{ChangeVerb::drained, group_.members().epoch()});
}

void Departure::receive(Incarnation from, const ChangeMessage& message) {
    const MemberList& list = group_.members().list();
    drained_ |= message.epoch == list.epoch && list.find(Role::leaving) == from.member;
}

void Departure::step() {
    // Until this incarnation has joined, holders of an earlier one may still come to reclaim.
    if (locks_.role() != Role::leaving || locks_.has_holders() || !group_.joined()) return;
    if (!std::exchange(drained_, true))
        group_.tell_peers(ChangeMessage{ChangeVerb::drained, group_.members().epoch()});
    for (Service* service : core_.services) service->hand_over_to_heir();
}

}  // namespace raa
