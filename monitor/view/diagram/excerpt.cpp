#include "monitor/view/diagram/excerpt.hpp"

#include <fmt/format.h>

#include <set>

namespace raa::monitor {

void Excerpt::on_window(const Window& window) {
    if (closed()) return;
    const Heartbeat& heartbeat = window.heartbeat;
    first_.emplace(heartbeat.by.member, heartbeat.by);
    attached_ = std::min(attached_.value_or(heartbeat.time), heartbeat.time);
    lives_[heartbeat.by] = {.before_window = heartbeat.vector.at(heartbeat.by), .heard = heartbeat.time};
}

void Excerpt::on_heartbeat(const Heartbeat& heartbeat) {
    if (const auto life = lives_.find(heartbeat.by); life != lives_.end()) {
        life->second.heard = std::max(life->second.heard, heartbeat.time);
    }
}

void Excerpt::on_event(const EventPtr& event) {
    if (!concerns(*event, only_lock_)) return;
    if (!closed()) {
        first_.emplace(event->by.member, event->by);
        lives_.try_emplace(event->by);
        window_.push_back(event);
        if (window_.size() > capacity_) forget_oldest();
    }
    ++seen_;
}

void Excerpt::on_alarm(const Alarm& alarm) {
    // What led to the alarm matters more than what followed it.
    if (!last_) last_ = std::max<std::uint64_t>(capacity_, seen_ + (capacity_ / 5));
    if (seen_ <= *last_) alarms_.push_back(alarm);
}

void Excerpt::forget_oldest() {
    const EventPtr event = std::move(window_.front());
    window_.pop_front();
    ++forgotten_;
    registers_.note(event);
    Life& life = lives_[event->by];
    life.before_window = std::max(life.before_window, event->seq);

    std::optional<Call> call;
    if (const event::Subject* subject = subject_of(*event)) call = {event->by, false, subject->request};
    if (const auto* await = std::get_if<event::Await>(&event->what)) call = {event->by, true, await->call};
    if (const auto* seen = std::get_if<event::Awaited>(&event->what)) call = {event->by, true, seen->call};
    if (call) {
        open_.erase(*call);
        const bool begins = is<event::Park, event::Request, event::Enter, event::Await>(*event);
        if (begins && open_.size() < capacity_ / 5) open_.emplace(*call, event);
    }

    std::optional<Incarnation> dead;
    if (is<event::LeaseExpired, event::Bye>(*event)) dead = event->by;
    if (const auto* drop = std::get_if<event::Drop>(&event->what)) dead = drop->peer;
    if (dead) {
        std::erase_if(open_, [&](const auto& open) { return open.second->by == *dead; });
        lives_.erase(*dead);
    }
}

std::vector<EventPtr> Excerpt::events() const {
    std::set<EventPtr> earlier;
    for (const auto& [call, event] : open_) earlier.insert(event);
    const std::vector<EventPtr> held = registers_.held();
    earlier.insert(held.begin(),
                   held.begin() + static_cast<std::ptrdiff_t>(std::min(held.size(), capacity_ / 5)));
    if (!alarms_.empty()) {
        const Alarm& alarm = alarms_.front();
        if (!alarm.first.durable) earlier.insert({alarm.first.enter, alarm.first.exit});
        if (alarm.second && !alarm.second->durable) earlier.insert(alarm.second->enter);
        earlier.erase(nullptr);
        for (const EventPtr& event : window_) earlier.erase(event);
    }
    std::vector<EventPtr> events{earlier.begin(), earlier.end()};
    // Lamport time respects causality.
    std::ranges::sort(events, {}, [](const EventPtr& it) {
        return std::tuple{it->lamport, it->by, it->seq};
    });
    events.insert(events.end(), window_.begin(), window_.end());
    return events;
}

Excerpt::Life Excerpt::life(Incarnation who) const {
    const auto life = lives_.find(who);
    return life == lives_.end() ? Life{} : life->second;
}

bool Excerpt::succeeds_another(Incarnation who) const {
    const auto first = first_.find(who.member);
    return first != first_.end() && first->second != who;
}

std::string Excerpt::window() const {
    if (window_.size() == seen_) return "";
    return fmt::format("This shows events {} to {} of {}: {}.", forgotten_ + 1, forgotten_ + window_.size(),
                       seen_, last_ ? "a window around the first overlap" : "the latest window of the run");
}

}  // namespace raa::monitor
