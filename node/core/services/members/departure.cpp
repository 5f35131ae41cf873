#include "node/core/services/members/departure.hpp"

namespace raa {

void Departure::begin() {
    locks_.set_role(group_.members().list()[group_.self().member].role);
    if (locks_.role() != Role::leaving && storage_.draft().bequeathed) storage_.edit().bequeathed.reset();
    owner_.freeze(storage_.draft().bequeathed.has_value());
    // A name that the removed member had just created may be known to others alone, and would start from 0.
    awaits_tables_ |= std::exchange(heir_, group_.members().list().heir == group_.self().member);
    owner_.pause(awaits_tables_);
    storage_.cancel_actions(this);
    freezing_ = frozen_on_disk_ = false;
    bequeathed_to_.clear();
    inherited_ = false;
    if (!storage_.draft().bequest) return;
    if (storage_.draft().bequest->epoch != group_.members().epoch()) return take_over();
    confirm_once_stored();
}

// After any other list than the next, the member may have stayed and counted on.
void Departure::take_over() {
    const Bequest bequest = *std::exchange(storage_.edit().bequest, std::nullopt);
    const MemberList& list = group_.members().list();
    if (list.has_seat(bequest.from) && !list.contains(bequest.from) &&
        list[bequest.from].since == next(bequest.epoch))
        owner_.inherit(bequest);
}

void Departure::peer_added(Incarnation peer) {
    if (inherited_ && group_.members().list().heir == group_.self().member)
        group_.transport().send(peer, ChangeMessage{ChangeVerb::inherited, group_.members().epoch()});
}

void Departure::receive(Incarnation from, const ChangeMessage& message) {
    const MemberList& list = group_.members().list();
    if (message.epoch != list.epoch) return;
    if (message.verb == ChangeVerb::inherited) {
        inherited_ |= list.heir == from.member;
        return;
    }
    // The first one stands: a second may be from a successor that has lost its memory.
    if (!message.bequest || storage_.draft().bequest || list.heir != group_.self().member ||
        list.find(Role::leaving) != from.member)
        return;
    storage_.edit().bequest = {from.member, list.epoch, message.bequest->values, message.bequest->receipts,
                               message.bequest->receipts_forgotten};
    confirm_once_stored();
}

void Departure::confirm_once_stored() {
    storage_.when_stored(this, [this] {
        inherited_ = true;
        group_.tell_peers(ChangeMessage{ChangeVerb::inherited, group_.members().epoch()});
    });
}

bool Departure::step(bool has_tables) {
    if (locks_.role() == Role::leaving) bequeath();
    if (!awaits_tables_ || !has_tables) return false;
    owner_.pause(awaits_tables_ = false);
    return true;
}

void Departure::bequeath() {
    // A holder may await an eventcount. And until we have joined, our predecessor's holders may reclaim.
    if (locks_.has_holders() || !group_.joined()) return;
    if (!std::exchange(freezing_, true)) {
        owner_.freeze(true);
        storage_.edit().bequeathed = true;  // or our successor would count on
        storage_.when_stored(this, [this] { frozen_on_disk_ = true; });
    }
    if (!frozen_on_disk_) return;
    for (const Incarnation peer : group_.view().peers()) {
        if (peer.member != group_.members().list().heir || bequeathed_to_.contains(peer)) continue;
        std::optional<Bequest> bequest = owner_.bequest();
        if (!bequest) return;
        bequeathed_to_.insert(peer);
        group_.transport().send(peer,
                                ChangeMessage{ChangeVerb::bequeath, bequest->epoch, {}, std::move(bequest)});
    }
}

}  // namespace raa
