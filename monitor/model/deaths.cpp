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

bool Deaths::drop_before_by_dropped(Incarnation who, const Event& event) const {
    const auto life = lives_.find(who);
    if (life == lives_.end()) return false;
    return std::ranges::any_of(life->second.drops, [&](const EventPtr& drop) {
        const auto dropper = lives_.find(drop->by);
        const auto passed_it_on = [&](const EventPtr& next) {
            return next->vector.at(drop->by) >= drop->seq && event.vector.at(next->by) >= next->seq;
        };
        return dropper != lives_.end() && std::ranges::any_of(dropper->second.drops, passed_it_on);
    });
}

bool Deaths::separates(const Event& entry, const Event& later) const {
    const Incarnation dead = entry.by;
    if (!later.vector.contains(dead) || drop_before(dead, later) || drop_before_by_dropped(dead, later))
        return true;

    return std::ranges::any_of(later.vector.entries(), [&](const VectorClock::Entry& seen) {
        const auto life = lives_.find(seen.of);
        if (seen.of == dead || life == lives_.end()) return false;
        // The entering node's own markers count only if it has heard nothing of the other since.
        if (seen.of == later.by && later.vector.at(dead) > 0) return false;
        const auto between = [&](const std::optional<Marker>& marker) {
            // A marker says nothing of a section that is causally after it: that node was born later.
            return marker && !marker->alive.contains(dead) && seen.seq >= marker->first &&
                   entry.vector.at(seen.of) < marker->last;
        };
        return between(life->second.view) || between(life->second.gaps);
    });
}

}  // namespace raa::monitor
