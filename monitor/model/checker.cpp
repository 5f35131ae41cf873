#include "monitor/model/checker.hpp"

namespace raa::monitor {
namespace {

// Forged numbers must not wrap a count of missed events round to 0.
void add_to(std::uint64_t& count, std::uint64_t more) {
    count += std::min(more, std::numeric_limits<std::uint64_t>::max() - count);
}

}  // namespace

void Checker::see(const Group& group) {
    group_ = group;
    for (Observer* observer : observers_) observer->on_group(group_);
}

void Checker::see(const Snapshot& snapshot) {
    Window window{snapshot.heartbeat, {}};
    for (const EventPtr& event : snapshot.open) window.open.push_back(event->seq);
    see(window);
    for (const EventPtr& event : snapshot.open) see(event);
    for (const EventcountValue& count : snapshot.eventcounts) show(snapshot.heartbeat.by.member, count);
    see(snapshot.heartbeat);
}

void Checker::see(const Window& window) {
    if (full() || !order_.begin(window)) return;
    // Its open events, and the gaps between them, wait for the other members' snapshots.
    most_held_back_ += 2 * window.open.size();
    detector_.note(window);
    for (Observer* observer : observers_) observer->on_window(window);
    deliver();
}

void Checker::see(const Heartbeat& heartbeat) {
    order_.add(heartbeat);
    show(heartbeat);
}

void Checker::see(const EventPtr& event) {
    if (full()) return;
    order_.add(event);
    deliver();
    if (scope_.endless && order_.held_back() > most_held_back_) {
        for (const Missing& hole : order_.missing()) order_.give_up(hole.of, hole.last, Cause::forgotten);
        deliver();
        if (order_.held_back() > most_held_back_ && order_.missing().empty() && order_.break_cycle())
            deliver();
    }
}

void Checker::see(const Gap& gap) {
    order_.add(gap);
    deliver();
}

bool Checker::see(BlindSpot spot) {
    if (std::ranges::count(summary_.unwatched, spot) > 0) return false;
    summary_.unwatched.push_back(spot);
    return true;
}

void Checker::show(const Heartbeat& heartbeat) {
    waiters_.note(heartbeat);
    for (Observer* observer : observers_) observer->on_heartbeat(heartbeat);
}

void Checker::show(Member owner, const EventcountValue& count) {
    for (Observer* observer : observers_) observer->on_eventcount(owner, count);
}

void Checker::give_up(Incarnation of, std::uint64_t last, Cause cause) {
    order_.give_up(of, last, cause);
    deliver();
}

const Summary& Checker::finish(std::optional<Cause> cause) {
    order_.give_up_all(cause);
    do {
        deliver();
    } while (!full() && order_.break_cycle());
    if (order_.positions().empty() && summary_.unwatched.empty()) see(BlindSpot::never_formed);
    summary_.waiting = waiters_.list();
    std::erase_if(summary_.waiting, [&](const Waiting& it) {
        return !concerns(*it.asked, scope_.lock) || is_internal(*it.asked);
    });
    for (const auto& [of, last] : order_.positions()) {
        for (Observer* observer : observers_) observer->on_close(of, last);
    }
    for (Observer* observer : observers_) observer->on_finish(summary_);
    return summary_;
}

void Checker::deliver() {
    while (!full()) {
        const std::optional<CausalOrder::Item> item = order_.take();
        if (!item) return;
        std::visit([this](const auto& it) { check(it); }, *item);
    }
}

void Checker::check(const EventPtr& event) {
    ++summary_.events;
    const bool in_scope = concerns(*event, scope_.lock);
    if (in_scope && is<event::Enter>(*event) && !is_internal(*event)) ++summary_.entries;
    auto [alarms, doubt] = detector_.check(event);
    if (auto alarm = in_scope ? durable_detector_.check(event) : std::nullopt;
        alarm && !detector_.withdrawals().unused(*alarm->second))
        alarms.push_back(std::move(*alarm));
    waiters_.note(event);
    if (summary_.alarm) {
        summary_.alarm->first.close_if_its_exit(event);
        if (summary_.alarm->second) summary_.alarm->second->close_if_its_exit(event);
    }
    for (Observer* observer : observers_) observer->on_event(event);
    for (const Alarm& alarm : alarms) {
        ++(alarm.fault == Fault::token ? summary_.token_faults : summary_.overlaps);
        if (!summary_.alarm || (!plain_to_see(*summary_.alarm) && plain_to_see(alarm)))
            summary_.alarm = alarm;
        for (Observer* observer : observers_) observer->on_alarm(alarm);
    }
    if (doubt) {
        ++summary_.unproved;
        if (!summary_.doubt) summary_.doubt = doubt;
        for (Observer* observer : observers_) observer->on_doubt(*doubt);
    }
    if (event->seq == 1) count_newcomer();
}

void Checker::check(const Gap& gap) {
    if (gap.why == Absence::missed) add_to(summary_.missed, gap.size());
    if (gap.why == Absence::lost) add_to(summary_.lost, gap.size());
    detector_.note(gap);
    durable_detector_.forget(gap.of);  // any of its copies may have changed in the gap
    waiters_.note(gap);
    for (Observer* observer : observers_) observer->on_gap(gap);
    if (gap.first == 1) count_newcomer();
}

void Checker::count_newcomer() {
    if (!scope_.endless || ++newcomers_ % (idle_incarnations / 4) != 0) return;
    for (const auto& [of, last] : order_.retire(idle_incarnations)) {
        detector_.forget(of);
        durable_detector_.forget(of);
        waiters_.forget(of);
        for (Observer* observer : observers_) observer->on_close(of, last);
    }
}

}  // namespace raa::monitor
