#include "monitor/model/overlap_detector.hpp"

namespace raa::monitor {
namespace {

bool follows(const Event& later, Incarnation who, std::uint64_t seq) {
    return later.vector.at(who) >= seq;
}

std::optional<Alarm> check_tokens(const Section& earlier, const Section& later) {
    if (later.token() > earlier.token()) return std::nullopt;
    return Alarm{Fault::token, earlier, later, nullptr};
}

// An overlap says more than a token does, and one that clocks show says more than one that they hide.
int weight(const Alarm& alarm) {
    if (alarm.fault == Fault::token) return 0;
    return plain_to_see(alarm) ? 2 : 1;
}

}  // namespace

bool plain_to_see(const Alarm& alarm) {
    if (alarm.fault != Fault::overlap) return true;
    const auto lasts_into = [](const Section& one, const Section& other) {
        if (other.resumed() && other.token() < one.token()) return true;  // that hold began first
        return one.exit ? one.exit->time > other.enter->time : one.end == Section::unended;
    };
    return lasts_into(alarm.first, *alarm.second) && lasts_into(*alarm.second, alarm.first);
}

std::vector<Alarm> OverlapDetector::check(const EventPtr& event) {
    std::vector<Alarm> alarms;
    deaths_.note(event);
    if (goes_inside(*event) && concerns(*event, only_lock_)) {
        enter(event, alarms);
    }
    find_zombies(*event, alarms);

    if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
        const auto held = holds_[event->by].extract(exit->subject.request);
        if (held) close(held.mapped(), event->seq, event);
    } else if (std::holds_alternative<event::LeaseExpired>(event->what) ||
               std::holds_alternative<event::Bye>(event->what)) {
        close_all(event->by, event->seq);
    }
    return alarms;
}

// Any Exit may be in the gap, so the open sections end at its start: a gap must never make an overlap.
void OverlapDetector::note(const Gap& gap) {
    deaths_.note(gap);
    close_all(gap.of, gap.first);
}

void OverlapDetector::forget(Incarnation who) {
    close_all(who, Section::unended - 1);
    deaths_.forget(who);
}

void OverlapDetector::find_zombies(const Event& event, std::vector<Alarm>& alarms) {
    const EventPtr drop = deaths_.drop_before(event.by, event);
    if (!drop) return;
    for (auto& [request, hold] : holds_[event.by]) {
        if (!hold.flagged) alarms.push_back({Fault::zombie, *hold.section, std::nullopt, drop});
        hold.flagged = true;
    }
}

void OverlapDetector::enter(const EventPtr& event, std::vector<Alarm>& alarms) {
    const Section section{event};
    const event::Subject& subject = section.subject();
    const auto [hold, fresh] = holds_[event->by].try_emplace(subject.request);
    if (!fresh) return;
    History& history = use(subject.lock);

    std::optional<Alarm> worst;
    const auto compare_with = [&](const Section& earlier) {
        std::optional<Alarm> alarm = compare(earlier, section);
        if (alarm && (!worst || weight(*alarm) >= weight(*worst))) worst = std::move(alarm);
    };
    for (const Mode mode : {Mode::exclusive, Mode::shared}) {
        if (!conflict(mode, subject.mode)) continue;
        std::ranges::for_each(history.closed.at(raw(mode)), compare_with);
        std::ranges::for_each(history.open.at(raw(mode)), compare_with);
    }
    if (worst) alarms.push_back(std::move(*worst));
    std::list<Section>& open = history.open.at(raw(subject.mode));
    hold->second.section = open.insert(open.end(), section);
}

// `earlier` was checked first. That rules out that `later` happened before it, but not that `later` belongs
// to a dead node whose events came late.
std::optional<Alarm> OverlapDetector::compare(const Section& earlier, const Section& later) const {
    if (earlier.resumed() || later.resumed()) return compare_reclaimed(earlier, later);
    const Event& first = *earlier.enter;
    const Event& second = *later.enter;
    if (follows(second, first.by, earlier.end)) return check_tokens(earlier, later);
    if (first.by != second.by) {
        const bool may_be_reversed = !follows(second, first.by, first.seq);
        if (deaths_.drop_before(first.by, second)) return check_tokens(earlier, later);
        if (may_be_reversed && deaths_.drop_before(second.by, first)) return check_tokens(later, earlier);
        // The other markers show that there was an order but not always which, so tokens go unchecked.
        if (separated(earlier, later) || (may_be_reversed && separated(later, earlier))) return std::nullopt;
    }
    return Alarm{Fault::overlap, earlier, later, nullptr};
}

bool OverlapDetector::separated(const Section& one, const Section& other) const {
    // A newcomer may pass over a node that has yet to hear of it, and which lacks it just as it would lack a
    // dead one. Only a lower token then speaks for the newcomer having gone first.
    const bool newcomer = !other.enter->vector.contains(one.by()) && one.enter->vector.contains(other.by());
    return (!newcomer || one.token() < other.token()) && deaths_.separates(*one.enter, *other.enter);
}

// A client carries its hold to the next node, and no vector records that. But the hold keeps its token, which
// says on which side of it another section belongs: before all of its parts, or after them all.
std::optional<Alarm> OverlapDetector::compare_reclaimed(const Section& earlier, const Section& later) const {
    if (hold_of(*earlier.enter) == hold_of(*later.enter)) return std::nullopt;
    const bool rising = earlier.token() < later.token();
    const Section& lower = rising ? earlier : later;
    const Section& higher = rising ? later : earlier;
    if (lower.token() < higher.token()) {
        if (may_precede(lower, higher)) return std::nullopt;
        // A reclaim does not wait for its grantor, whose own sections are compared with the hold's Enter.
        const bool at_grantor = higher.resumed() && lower.by() == hold_of(*higher.enter).grantor;
        if (at_grantor && !follows(*lower.enter, higher.by(), higher.enter->seq)) return std::nullopt;
    }
    if (!lower.resumed() && may_precede(higher, lower)) return check_tokens(higher, lower);
    return Alarm{Fault::overlap, earlier, later, nullptr};
}

bool OverlapDetector::may_precede(const Section& one, const Section& other) const {
    if (follows(*other.enter, one.by(), one.end)) return true;
    return one.by() != other.by() && !follows(*one.enter, other.by(), other.enter->seq) &&
           deaths_.separates(*one.enter, *other.enter);
}

// Not if a node died between the two: its last sections may come late, and overlap only the older.
bool OverlapDetector::stands_for(const Section& newer, const Section& older) const {
    if (newer.resumed() && !older.resumed()) return false;  // it is not compared with all that the older is
    return std::ranges::none_of(older.enter->vector.entries(), [&](const VectorClock::Entry& peer) {
        return deaths_.drop_before(peer.of, *newer.enter) && !deaths_.drop_before(peer.of, *older.enter);
    });
}

void OverlapDetector::close(const Hold& hold, std::uint64_t end, const EventPtr& exit) {
    const Section closed{hold.section->enter, exit, end};
    const event::Subject& subject = closed.subject();
    const Histories::iterator history = locks_.at(subject.lock);
    history->open.at(raw(subject.mode)).erase(hold.section);

    std::vector<Section>& sections = history->closed.at(raw(subject.mode));
    const auto previous = std::find_if(sections.rbegin(), sections.rend(),
                                       [&](const Section& it) { return it.by() == closed.by(); });
    if (previous != sections.rend() && stands_for(closed, *previous))
        sections.erase(std::prev(previous.base()));
    // Room for every member and for recent deaths; endless restarts push the oldest out.
    const std::size_t room = 4 * closed.enter->vector.entries().size() + 32;
    if (sections.size() >= room) sections.erase(sections.begin());
    sections.push_back(closed);

    if (!history->idle()) return;
    idle_.splice(idle_.end(), in_use_, history);
    if (idle_.size() > idle_locks) {
        locks_.erase(idle_.front().lock);
        idle_.pop_front();
    }
}

void OverlapDetector::close_all(Incarnation who, std::uint64_t end) {
    const auto held = holds_.extract(who);
    if (!held) return;
    for (const auto& [request, hold] : held.mapped()) close(hold, end, nullptr);
}

OverlapDetector::History& OverlapDetector::use(const std::string& lock) {
    auto found = locks_.find(lock);
    if (found == locks_.end()) {
        const auto made = in_use_.insert(in_use_.end(), History{lock});
        found = locks_.emplace(made->lock, made).first;
    } else if (found->second->idle()) {
        in_use_.splice(in_use_.end(), idle_, found->second);
    }
    return *found->second;
}

std::size_t OverlapDetector::sections_kept() const {
    std::size_t count = 0;
    for (const auto& [name, history] : locks_) {
        for (const std::vector<Section>& sections : history->closed) count += sections.size();
        for (const std::list<Section>& sections : history->open) count += sections.size();
    }
    return count;
}

}  // namespace raa::monitor
