#include "monitor/model/deaths.hpp"

#include <utility>

namespace raa::monitor {
namespace {

bool follows_any(const VectorClock& vector, const std::map<Incarnation, std::uint64_t>& events) {
    return std::ranges::any_of(events, [&](const auto& it) { return vector.at(it.first) >= it.second; });
}

}  // namespace

void Deaths::note(const Window& window) {
    const Heartbeat& heartbeat = window.heartbeat;
    // A node that has yet to join lacks the living too, and its Join is still to come.
    const bool alone =
        heartbeat.readiness == Readiness::no_majority && heartbeat.vector.entries().size() == 1;
    if (alone || heartbeat.readiness == Readiness::joining || heartbeat.readiness == Readiness::forming)
        return;
    lives_[heartbeat.by].view = Stretch{1, heartbeat.vector.at(heartbeat.by), heartbeat.vector};
}

void Deaths::note(const EventPtr& event) {
    for (const VectorClock::Entry& listed : event->vector.entries()) {
        if (follows_any(event->vector, lives_[listed.of].word)) note_word(listed.of, *event);
    }
    if (is<event::Join>(*event)) {
        lives_[event->by].view = Stretch{event->seq, event->seq, event->vector};
    } else if (const auto* start = std::get_if<event::Start>(&event->what)) {
        if (start->after) note_word(*start->after, *event);
    } else if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        note_word(drop->peer, *event);
        std::vector<EventPtr>& drops = lives_[drop->peer].drops;
        const auto same_node = [&](const EventPtr& earlier) { return earlier->by == event->by; };
        if (std::ranges::none_of(drops, same_node)) drops.push_back(event);
    }
}

void Deaths::note(const Gap& gap) {
    std::optional<Stretch>& gaps = lives_[gap.of].gaps;
    gaps = Stretch{gaps ? gaps->first : gap.first, gap.last, {}};
}

void Deaths::note_word(Incarnation dead, const Event& event) {
    if (lives_[dead].word.try_emplace(event.by, event.seq).second) ++lives_[event.by].deaths_known;
}

EventPtr Deaths::drop_before(Incarnation who, const Event& event) const {
    const auto life = lives_.find(who);
    if (life == lives_.end()) return nullptr;
    for (const EventPtr& drop : life->second.drops) {
        if (event.vector.at(drop->by) >= drop->seq) return drop;
    }
    return nullptr;
}

bool Deaths::known_at(Incarnation dead, const Event& event) const {
    const auto life = lives_.find(dead);
    return life == lives_.end() ? !event.vector.contains(dead) : follows_any(event.vector, life->second.word);
}

bool Deaths::orders(const Section& one, const Section& other) const {
    if (other.enter->vector.at(one.by()) >= one.end) return true;
    return !one.began_after(other) && one.by() != other.by() && known_at(one.by(), *other.enter);
}

bool Deaths::joined_without(const Event& entry, Incarnation who) const {
    if (!entry.vector.contains(who)) return true;
    const auto life = lives_.find(entry.by);
    if (life == lives_.end()) return false;
    const std::optional<Stretch>& view = life->second.view;
    return view && view->last < entry.seq && !view->alive.contains(who);
}

// A node may hear of a dead incarnation after it has joined. So it is enough that one of the two joined
// without the other, if the other entered without it.
bool Deaths::strangers(const Event& one, const Event& other) const {
    return (!one.vector.contains(other.by) && joined_without(other, one.by)) ||
           (!other.vector.contains(one.by) && joined_without(one, other.by));
}

VectorClock Deaths::past_of(const Event& event, std::optional<Incarnation> listing) const {
    VectorClock past = event.vector;
    for (bool grew = true; std::exchange(grew, false);) {
        for (const auto& [dead, life] : lives_) {
            for (const EventPtr& drop : life.drops) {
                if (past.at(drop->by) < drop->seq || drop->vector.at(dead) <= past.at(dead)) continue;
                if (listing && !drop->vector.contains(*listing)) continue;
                past.set(dead, drop->vector.at(dead));
                grew = true;
            }
        }
    }
    return past;
}

bool Deaths::gap_between(const Event& entry, const Event& later) const {
    const VectorClock before_entry = past_of(entry, std::nullopt);
    const VectorClock before_later = past_of(later, std::nullopt);
    return std::ranges::any_of(before_later.entries(), [&](const VectorClock::Entry& seen) {
        const auto life = lives_.find(seen.of);
        if (life == lives_.end() || !life->second.gaps) return false;
        return seen.seq >= life->second.gaps->first && before_entry.at(seen.of) <= life->second.gaps->last;
    });
}

bool Deaths::possible_at(const Event& entry, const Event& later) const {
    const Incarnation holder = entry.by;
    if (!later.vector.contains(holder) || !remembers(holder)) return true;

    // Word that came before a node had met the holder is outdated once that node hears of the entry.
    const bool heard_of_entry = later.vector.at(holder) >= entry.seq;
    const VectorClock before_later = past_of(later, heard_of_entry ? std::optional{holder} : std::nullopt);
    const auto& word = lives_.at(holder).word;
    if (follows_any(before_later, word)) return true;

    const VectorClock before_entry = past_of(entry, std::nullopt);
    return std::ranges::any_of(before_later.entries(), [&](const VectorClock::Entry& seen) {
        const auto life = lives_.find(seen.of);
        if (seen.of == holder || life == lives_.end() || known_at(seen.of, entry)) return false;
        const auto between = [&](const std::optional<Stretch>& stretch) {
            // A stretch that the entry follows says nothing, since the holder was alive after it.
            return stretch && !stretch->alive.contains(holder) && seen.seq >= stretch->first &&
                   before_entry.at(seen.of) < stretch->last;
        };
        // A node that still hears of the holder has not dropped it. Its gaps can only hide another's word.
        if (seen.of == later.by && later.vector.at(holder) > 0)
            return !word.empty() && between(life->second.gaps);
        return between(life->second.view) || between(life->second.gaps);
    });
}

}  // namespace raa::monitor
