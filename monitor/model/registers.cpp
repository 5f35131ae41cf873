#include "monitor/model/registers.hpp"

namespace raa::monitor {
namespace {

bool all_empty(const auto& copies) {
    return std::ranges::all_of(copies, [](const auto& copy) { return value_of(copy.second).holds.empty(); });
}

EventPtr highest(const auto& copies) {
    return std::ranges::max_element(copies, {}, [](const auto& it) { return value_of(it.second).ballot; })
        ->second;
}

}  // namespace

bool Registers::note(const EventPtr& event) {
    bool is_news = false;
    if (const auto* stored = std::get_if<event::Stored>(&event->what)) {
        Copies& copies = locks_[stored->lock];
        is_news = copies.empty() || value_of(highest(copies)).ballot < stored->ballot;
        copies[event->by] = event;
        if (all_empty(copies)) emptied_.push_back(stored->lock);
    } else if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        forget(drop->peer);
    } else if (is<event::Join>(*event)) {
        // After a restart of the whole group, nobody drops the old incarnations.
        forget_if([&](Incarnation who) { return !event->vector.contains(who); });
    }
    for (; emptied_.size() > empty_ones_kept; emptied_.pop_front()) {
        const auto oldest = locks_.find(emptied_.front());
        if (oldest != locks_.end() && all_empty(oldest->second)) locks_.erase(oldest);
    }
    return is_news;
}

void Registers::forget(Incarnation who) {
    forget_if([&](Incarnation it) { return it == who; });
}

void Registers::forget_if(const std::function<bool(Incarnation)>& is_gone) {
    for (auto& [lock, copies] : locks_) {
        const bool had_holds = !all_empty(copies);
        std::erase_if(copies, [&](const auto& copy) { return is_gone(copy.first); });
        if (had_holds && all_empty(copies)) emptied_.push_back(lock);
    }
    std::erase_if(locks_, [](const auto& lock) { return lock.second.empty(); });
}

EventPtr Registers::latest(const std::string& lock) const {
    const auto found = locks_.find(lock);
    return found != locks_.end() ? highest(found->second) : nullptr;
}

EventPtr Registers::copy_at(Incarnation who, const std::string& lock) const {
    const auto found = locks_.find(lock);
    return found != locks_.end() && found->second.contains(who) ? found->second.at(who) : nullptr;
}

std::vector<EventPtr> Registers::held() const {
    std::vector<EventPtr> all;
    for (const auto& [lock, copies] : locks_) {
        if (EventPtr copy = highest(copies); !value_of(copy).holds.empty()) all.push_back(std::move(copy));
    }
    return all;
}

}  // namespace raa::monitor
