#include "node/core/services/eventcount/handover.hpp"

namespace raa {

void EventcountHandover::begin() {
    const MemberList& list = group_.members().list();
    const Member self = group_.self().member;
    storage_.cancel_actions(this);
    freeze_ = Freeze::not_begun;
    bequeathed_to_.clear();
    inherited_ = false;

    if (list[self].role != Role::leaving && storage_.draft().bequeathed) storage_.edit().bequeathed.reset();
    owner_.freeze(storage_.draft().bequeathed.has_value());
    // A former heir serves no call until it has every peer's table. A name that the removed member had just
    // created may be known only to the others, and the heir would count it from 0 again.
    if (std::exchange(is_heir_, list.heir == self)) owner_.pause(true);
    if (const std::optional<Bequest>& bequest = storage_.draft().bequest)
        bequest->epoch == list.epoch ? confirm_once_stored() : take_over();

    // A peer that is added later finds the table in our HELLO.
    if (ownership_.size() > 0)
        group_.tell_peers(HandoverMessage{HandoverVerb::table, list.epoch, ownership_.all()});
}

// A bequest holds only if the very next list removed its member. Under any other list, that member may have
// stayed and gone on counting.
void EventcountHandover::take_over() {
    const Bequest bequest = *std::exchange(storage_.edit().bequest, std::nullopt);
    const MemberList& list = group_.members().list();
    if (list.has_seat(bequest.from) && !list.contains(bequest.from) &&
        list[bequest.from].since == next(bequest.epoch))
        owner_.inherit(bequest);
}

void EventcountHandover::peer_added(Incarnation peer) {
    if (inherited_ && is_heir_)
        group_.transport().send(peer, HandoverMessage{HandoverVerb::inherited, group_.members().epoch()});
}

void EventcountHandover::receive(Incarnation from, const HandoverMessage& message) {
    for (const Ownership& record : message.ownership) ownership_.learn(record);
    if (message.epoch != group_.members().epoch()) return;
    if (message.verb == HandoverVerb::inherited) inherited_ |= group_.members().list().heir == from.member;
    if (message.bequest) store_bequest(from, *message.bequest);
}

void EventcountHandover::store_bequest(Incarnation from, const Bequest& bequest) {
    const MemberList& list = group_.members().list();
    if (!is_heir_ || list.find(Role::leaving) != from.member) return;
    // The first bequest stands. A second may be from a later process of that member, which has lost its disk.
    if (storage_.draft().bequest) return;
    storage_.edit().bequest = {from.member, list.epoch, bequest.values, bequest.receipts,
                               bequest.receipts_forgotten};
    confirm_once_stored();
}

void EventcountHandover::confirm_once_stored() {
    storage_.when_stored(this, [this] {
        inherited_ = true;
        group_.tell_peers(HandoverMessage{HandoverVerb::inherited, group_.members().epoch()});
    });
}

void EventcountHandover::bequeath() {
    if (freeze_ == Freeze::not_begun) {
        // The freeze is stored first, or this member would go on counting after a restart.
        freeze_ = Freeze::storing;
        owner_.freeze(true);
        storage_.edit().bequeathed = true;
        storage_.when_stored(this, [this] { freeze_ = Freeze::stored; });
    }
    if (freeze_ != Freeze::stored) return;
    for (const Incarnation peer : group_.view().peers()) {
        if (peer.member != group_.members().list().heir || bequeathed_to_.contains(peer)) continue;
        std::optional<Bequest> bequest = owner_.bequest();
        if (!bequest) return;
        bequeathed_to_.insert(peer);
        group_.transport().send(
            peer, HandoverMessage{HandoverVerb::bequeath, bequest->epoch, {}, std::move(bequest)});
    }
}

}  // namespace raa
