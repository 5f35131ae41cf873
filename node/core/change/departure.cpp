#include "node/core/change/departure.hpp"

namespace raa {

void Departure::begin() {
    locks_.set_role(group_.members().list()[group_.self().member].role);
    // At once in a new process, whose predecessor may have sent the heir its values.
    owner_.freeze(locks_.role() == Role::leaving && (owner_.frozen() || !locks_.has_holders()));
    bequeathed_to_.clear();
    storing_.reset();
    inherited_ = false;
    if (!storage_.draft().bequest) return;
    if (storage_.draft().bequest->epoch != group_.members().epoch()) return take_over();
    storing_ = storage_.revision();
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
    storage_.edit().bequest = {from.member, list.epoch, message.bequest->values, message.bequest->receipts};
    storing_ = storage_.revision();
}

void Departure::step() {
    if (locks_.role() == Role::leaving) bequeath();
    if (!storing_ || !storage_.has(*storing_)) return;
    storing_.reset();
    inherited_ = true;
    group_.tell_peers(ChangeMessage{ChangeVerb::inherited, group_.members().epoch()});
}

void Departure::bequeath() {
    // A holder may await an eventcount. And until we have joined, our predecessor's holders may reclaim.
    if (locks_.has_holders()) return;
    owner_.freeze(true);
    if (!group_.joined()) return;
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
