#include "monitor/model/deaths.hpp"

namespace raa::monitor {

void Deaths::note(const Window& window) {
    const Heartbeat& heartbeat = window.heartbeat;
    // A node that has yet to join lacks the living too, and its Join is still to come.
    const bool alone =
        heartbeat.readiness == Readiness::no_majority && heartbeat.vector.entries().size() == 1;
    if (alone || heartbeat.readiness == Readiness::joining || heartbeat.readiness == Readiness::forming)
        return;
    lives_[heartbeat.by].view = Marker{1, heartbeat.vector.at(heartbeat.by), heartbeat.vector};
}

void Deaths::note(const EventPtr& event) {
    if (std::holds_alternative<event::Join>(event->what)) {
        lives_[event->by].view = Marker{event->seq, event->seq, event->vector};
    } else if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        std::vector<EventPtr>& drops = lives_[drop->peer].drops;
        const auto same_node = [&](const EventPtr& earlier) { return earlier->by == event->by; };
        if (std::ranges::none_of(drops, same_node)) drops.push_back(event);
    }
}

void Deaths::note(const Gap& gap) {
    std::optional<Marker>& gaps = lives_[gap.of].gaps;
    gaps = Marker{gaps ? gaps->first : gap.first, gap.last, {}};
}

EventPtr Deaths::drop_before(Incarnation who, const Event& event) const {
    const auto life = lives_.find(who);
    if (life == lives_.end()) return nullptr;
    for (const EventPtr& drop : life->second.drops) {
        if (event.vector.at(drop->by) >= drop->seq) return drop;
    }
    return nullptr;
}

bool Deaths::separates(const Event& entry, const Event& later) const {
    const Incarnation dead = entry.by;
    if (!later.vector.contains(dead) || drop_before(dead, later)) return true;

    const auto brought_word = [&](const VectorClock::Entry& seen) {
        // The entering node's own markers count only if it has heard nothing of the other since.
        return (seen.of != later.by || later.vector.at(dead) == 0) && has_marker(seen, entry);
    };
    if (std::ranges::any_of(later.vector.entries(), brought_word)) return true;

    // A vector forgets a dropped peer, but the Drop still says how much had been heard of it.
    return std::ranges::any_of(lives_, [&](const auto& life) {
        const Incarnation peer = life.first;
        return std::ranges::any_of(life.second.drops, [&](const EventPtr& drop) {
            return later.vector.at(drop->by) >= drop->seq && brought_word({peer, drop->vector.at(peer)});
        });
    });
}

bool Deaths::has_marker(const VectorClock::Entry& seen, const Event& entry) const {
    const Incarnation dead = entry.by;
    const auto life = lives_.find(seen.of);
    if (seen.of == dead || life == lives_.end()) return false;
    const auto between = [&](const std::optional<Marker>& marker) {
        // A marker says nothing of a section that is causally after it: that node was born later.
        return marker && !marker->alive.contains(dead) && seen.seq >= marker->first &&
               entry.vector.at(seen.of) < marker->last;
    };
    if (between(life->second.view) || between(life->second.gaps)) return true;

    const auto ended = lives_.find(dead);
    return ended != lives_.end() && std::ranges::any_of(ended->second.drops, [&](const EventPtr& drop) {
               return drop->by == seen.of && drop->seq <= seen.seq;
           });
}

}  // namespace raa::monitor
