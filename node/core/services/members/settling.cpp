#include "node/core/services/members/settling.hpp"

namespace raa {

void Settling::begin() {
    settled_ = !group_.members().list().changed();
    stop_storing();
    have_adopted_.clear();
    have_settled_.clear();
    if (!settled_)
        group_.tell_peers(ChangeMessage{ChangeVerb::adopted, group_.members().epoch(), ownership_.all()});
}

void Settling::peer_added(Incarnation peer) {
    stop_storing();  // this peer has yet to say ADOPTED
    if (!group_.members().list().changed()) return;
    group_.transport().send(peer, ChangeMessage{ChangeVerb::adopted, group_.members().epoch()});
    if (settled_) group_.transport().send(peer, ChangeMessage{ChangeVerb::settled, group_.members().epoch()});
}

void Settling::peer_left(Incarnation peer) {
    have_adopted_.erase(peer);
    have_settled_.erase(peer);
}

void Settling::receive(Incarnation from, const ChangeMessage& message) {
    for (const Ownership& record : message.ownership) ownership_.learn(record);
    if (message.epoch != group_.members().epoch()) return;
    (message.verb == ChangeVerb::adopted ? have_adopted_ : have_settled_).insert(from);
}

// A link keeps order, so a peer's ADOPTED comes after all that it asked for under earlier lists.
bool Settling::has_tables() const {
    return settled_ || std::ranges::all_of(group_.view().peers(),
                                           [&](Incarnation peer) { return have_adopted_.contains(peer); });
}

void Settling::step() {
    if (settled_) return;
    if (!group_.has_carried_over() || !group_.joined() || !has_tables() || !records_.up_to_date())
        return stop_storing();
    if (std::exchange(storing_, true)) return;
    storage_.when_stored(this, [this] {
        settled_ = true;
        group_.tell_peers(ChangeMessage{ChangeVerb::settled, group_.members().epoch()});
    });
}

void Settling::stop_storing() {
    if (std::exchange(storing_, false)) storage_.cancel_actions(this);
}

std::vector<Member> Settling::awaited() const {
    std::vector<Member> members;
    if (group_.members().list().changed()) {
        for (const Incarnation peer : group_.view().peers()) {
            if (!have_settled_.contains(peer)) members.push_back(peer.member);
        }
    }
    if (members.empty() && !(settled_ && group_.joined())) members.push_back(group_.self().member);
    members.erase(std::unique(members.begin(), members.end()), members.end());
    return members;
}

}  // namespace raa
