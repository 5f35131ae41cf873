#include "monitor/model/overlap_detector.hpp"

namespace raa::monitor {
namespace {

bool share_a_node(const Event& one, const Event& other) {
    return std::ranges::any_of(one.vector.entries(), [&](const VectorClock::Entry& entry) {
        return other.vector.contains(entry.of);
    });
}

// Whether a node's newer closed section is compared with all that its older one would be. That is not so if a
// node died between the two: the last sections of the dead may come late, and overlap only the older.
bool stands_for(const Section& newer, const Section& older) {
    return newer.by() == older.by() && (older.resumed() || !newer.resumed()) &&
           newer.deaths_known <= older.deaths_known;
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

OverlapDetector::Findings OverlapDetector::check(const EventPtr& event) {
    Findings findings;
    deaths_.note(event);
    withdrawals_.note(*event);
    if (goes_inside(*event) && concerns(*event, only_lock_)) enter(event, findings);
    find_zombies(*event, findings.alarms);

    if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
        const auto held = holds_[event->by].extract(exit->subject.request);
        if (held) close(held.mapped(), event->seq, event);
    } else if (std::holds_alternative<event::LeaseExpired>(event->what) ||
               std::holds_alternative<event::Bye>(event->what)) {
        close_all(event->by, event->seq);
    }
    return findings;
}

// Any Exit may be in the gap, so the open sections end at its start: a gap must never make an overlap.
void OverlapDetector::note(const Gap& gap) {
    deaths_.note(gap);
    close_all(gap.of, gap.first);
}

void OverlapDetector::forget(Incarnation who) {
    close_all(who, Section::unended - 1);
    deaths_.forget(who);
    forgotten_.forget(who);
}

void OverlapDetector::find_zombies(const Event& event, std::vector<Alarm>& alarms) {
    const EventPtr drop = deaths_.drop_before(event.by, event);
    if (!drop) return;
    for (auto& [request, hold] : holds_[event.by]) {
        if (!hold.flagged) alarms.push_back({Fault::zombie, *hold.section, std::nullopt, drop});
        hold.flagged = true;
    }
}

void OverlapDetector::enter(const EventPtr& event, Findings& findings) {
    const Section section{.enter = event, .deaths_known = deaths_.count_known_to(event->by)};
    const event::Subject& subject = section.subject();
    const auto [hold, fresh] = holds_[event->by].try_emplace(subject.request);
    if (!fresh) return;
    History& history = use(subject.lock);

    std::optional<Alarm> worst;
    std::optional<Unknown> unknown;
    if (!follows_forgotten(section, history)) unknown = Unknown::forgotten;
    const auto compare_with = [&](const Section& earlier) {
        const Comparison found = compare(earlier, section);
        if (const auto* what = std::get_if<Unknown>(&found)) unknown = *what;
        const auto* alarm = std::get_if<Alarm>(&found);
        if (alarm != nullptr && (!worst || weight(*alarm) >= weight(*worst))) worst = *alarm;
    };
    for (const Mode mode : {Mode::exclusive, Mode::shared}) {
        if (!conflict(mode, subject.mode)) continue;
        std::ranges::for_each(history.closed.at(raw(mode)), compare_with);
        std::ranges::for_each(history.open.at(raw(mode)), compare_with);
    }
    if (worst) {
        findings.alarms.push_back(std::move(*worst));
    } else if (unknown) {
        findings.doubt = Doubt{*unknown, section};
    }
    std::list<Section>& open = history.open.at(raw(subject.mode));
    hold->second.section = open.insert(open.end(), section);
}

OverlapDetector::Comparison OverlapDetector::check_tokens(const Section& earlier, const Section& later) {
    if (later.token() > earlier.token()) return {};
    return Alarm{Fault::token, earlier, later, nullptr};
}

// `earlier` was checked first. That rules out that `later` happened before it, but not that `later` belongs
// to a dead node whose events came late.
OverlapDetector::Comparison OverlapDetector::compare(const Section& earlier, const Section& later) const {
    if (withdrawals_.unused(earlier) || withdrawals_.unused(later)) return {};
    if (earlier.resumed() || later.resumed()) return compare_reclaimed(earlier, later);
    if (deaths_.orders(earlier, later)) return check_tokens(earlier, later);
    if (deaths_.orders(later, earlier)) return check_tokens(later, earlier);
    if (earlier.token() < later.token() && withdrawals_.orders(earlier, later)) return {};
    if (later.token() < earlier.token() && withdrawals_.orders(later, earlier)) return {};
    if (deaths_.strangers(*earlier.enter, *later.enter)) {
        // A node that knew both drops the dead one, which settles the order for the entries that follow.
        // After a restart of the whole group there is no such node, and only the order of arrival is left.
        if (later.token() > earlier.token() || share_a_node(*earlier.enter, *later.enter)) return {};
        return Unknown::tokens;
    }
    if (may_precede(earlier, later) || may_precede(later, earlier)) return Unknown::order;
    if (withdrawals_.orders(earlier, later)) return check_tokens(earlier, later);
    return Alarm{Fault::overlap, earlier, later, nullptr};
}

// A client carries its hold to the next node, and no vector records that. But the hold keeps its token, which
// says on which side of it another section belongs: before all of its parts, or after them all.
OverlapDetector::Comparison OverlapDetector::compare_reclaimed(const Section& earlier,
                                                               const Section& later) const {
    if (hold_of(*earlier.enter) == hold_of(*later.enter)) return {};
    const bool rising = earlier.token() < later.token();
    const Section& lower = rising ? earlier : later;
    const Section& higher = rising ? later : earlier;
    if (lower.token() < higher.token()) {
        if (deaths_.orders(lower, higher) || withdrawals_.orders(lower, higher)) return {};
        // A reclaim does not wait for its grantor, whose own sections are compared with the hold's Enter.
        const bool at_grantor = higher.resumed() && lower.by() == hold_of(*higher.enter).grantor;
        if (!lower.began_after(higher) && (at_grantor || deaths_.strangers(*lower.enter, *higher.enter)))
            return {};
        if (may_precede(lower, higher)) return Unknown::order;
    }
    if (!lower.resumed() && (deaths_.orders(higher, lower) ||
                             deaths_.strangers(*higher.enter, *lower.enter) || may_precede(higher, lower)))
        return check_tokens(higher, lower);
    return Alarm{Fault::overlap, earlier, later, nullptr};
}

// Whether `one` may have been withdrawn, or its node have died, before `other` began.
bool OverlapDetector::may_precede(const Section& one, const Section& other) const {
    if (one.by() == other.by()) return false;
    // A node that had everybody's REPLY has not relied on a withdrawal.
    const auto* enter = std::get_if<event::Enter>(&other.enter->what);
    const bool passed = enter == nullptr || enter->passed_over || enter->retained;
    if (passed && seal_of(*one.enter) && deaths_.gap_between(*one.enter, *other.enter)) return true;
    if (one.began_after(other)) return false;
    // A newcomer may pass over a node that has yet to hear of it, and which lacks it just as it would lack a
    // dead one. With the higher token, though, the newcomer cannot rightly have gone first.
    if (!other.enter->vector.contains(one.by())) return one.token() < other.token();
    return deaths_.possible_at(*one.enter, *other.enter);
}

// A reclaim has an old token. If an earlier part of its hold is remembered, that part was checked in its
// place.
bool OverlapDetector::follows_forgotten(const Section& section, const History& history) const {
    if (forgotten_.precede(section, deaths_)) return true;
    const auto same_hold = [&](const Section& it) { return hold_of(*it.enter) == hold_of(*section.enter); };
    const std::size_t mode = raw(section.subject().mode);
    return section.resumed() && (std::ranges::any_of(history.open.at(mode), same_hold) ||
                                 std::ranges::any_of(history.closed.at(mode), same_hold));
}

void OverlapDetector::close(const Hold& hold, std::uint64_t end, const EventPtr& exit) {
    const Section closed{hold.section->enter, exit, end, hold.section->deaths_known};
    const event::Subject& subject = closed.subject();
    const Histories::iterator history = locks_.at(subject.lock);
    history->open.at(raw(subject.mode)).erase(hold.section);
    if (!withdrawals_.unused(closed)) remember(closed, history->closed.at(raw(subject.mode)));

    if (!history->idle()) return;
    idle_.splice(idle_.end(), in_use_, history);
    make_room(closed);
}

void OverlapDetector::remember(const Section& closed, std::vector<Section>& sections) {
    // Readers leave in any order, and the next writer's token must pass the highest of theirs.
    Token highest = closed.token();
    for (const Section& older : sections) {
        if (older.by() == closed.by()) highest = std::max(highest, older.token());
    }
    std::erase_if(sections, [&](const Section& older) {
        return stands_for(closed, older) && (older.token() < highest || closed.token() == highest);
    });
    // Room for every member and for recent deaths; endless restarts push the oldest out.
    if (sections.size() >= 4 * closed.enter->vector.entries().size() + 32) {
        forget(sections.front());
        sections.erase(sections.begin());
    }
    sections.push_back(closed);
}

// To forget a section that the latest entry does not follow would put the next entries in doubt, so such a
// lock goes to the back. With two tries for each lock that falls idle, the list shrinks again.
void OverlapDetector::make_room(const Section& latest) {
    for (int tries = 0; tries < 2 && idle_.size() > idle_locks; ++tries) {
        const History& oldest = idle_.front();
        const bool settled = std::ranges::all_of(oldest.closed, [&](const std::vector<Section>& sections) {
            return std::ranges::all_of(sections, [&](const Section& it) {
                return deaths_.orders(it, latest) || deaths_.strangers(*it.enter, *latest.enter);
            });
        });
        if (!settled && idle_.size() <= 2 * idle_locks) {
            idle_.splice(idle_.end(), idle_, idle_.begin());
            continue;
        }
        for (const std::vector<Section>& sections : oldest.closed) {
            for (const Section& section : sections) forget(section);
        }
        locks_.erase(oldest.lock);
        idle_.pop_front();
    }
}

void OverlapDetector::forget(const Section& section) {
    if (deaths_.remembers(section.by())) forgotten_.add(section);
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
