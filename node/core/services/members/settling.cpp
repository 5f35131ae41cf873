#include "node/core/services/members/settling.hpp"

namespace raa {

void Settling::begin() {
    settled_ = !group_.members().list().changed();
    said_adopted_ = peers_adopted_ = false;
    stop_storing();
    have_adopted_.clear();
    have_settled_.clear();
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
    if (message.epoch != group_.members().epoch()) return;
    (message.verb == ChangeVerb::adopted ? have_adopted_ : have_settled_).insert(from);
}

bool Settling::step() {
    if (settled_) return false;
    // ADOPTED is sent here and not in `begin`, so that it follows what the services send in members_changed.
    if (!std::exchange(said_adopted_, true))
        group_.tell_peers(ChangeMessage{ChangeVerb::adopted, group_.members().epoch()});

    // A link keeps order, so a peer's ADOPTED also comes after all that it asked for under earlier lists.
    const bool all_adopted = std::ranges::all_of(
        group_.view().peers(), [&](Incarnation peer) { return have_adopted_.contains(peer); });
    const bool news = all_adopted && !std::exchange(peers_adopted_, true);
    if (news) std::ranges::for_each(core_.services, &Service::peers_adopted);

    const bool ready = all_adopted && group_.joined() && group_.has_carried_over() &&
                       core_.registers.sweeps.has_carried_over() &&
                       std::ranges::all_of(core_.services, &Service::has_carried_over);
    ready ? store_and_settle() : stop_storing();
    return news;
}

void Settling::store_and_settle() {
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
