#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "common/clock/time.hpp"

namespace raa {

// At most one timer for each key. Timers that are due together fire in the order of their keys.
template <class Key>
class TimerQueue {
public:
    void set(Key key, Instant due) {
        cancel(key);
        if (due == never) return;
        due_.emplace(key, due);
        queue_.emplace(due, key);
    }

    void cancel(Key key) {
        if (due_.empty()) return;
        if (const auto timer = due_.extract(key)) queue_.erase({timer.mapped(), key});
    }

    [[nodiscard]] Instant due(Key key) const {
        const auto timer = due_.find(key);
        return timer == due_.end() ? never : timer->second;
    }

    [[nodiscard]] Instant next() const { return queue_.empty() ? never : queue_.begin()->first; }

    // Takes out the earliest timer, if it is due.
    std::optional<Key> pop(Instant now) {
        if (next() > now) return std::nullopt;
        const Key key = queue_.begin()->second;
        cancel(key);
        return key;
    }

private:
    std::set<std::pair<Instant, Key>> queue_;
    std::unordered_map<Key, Instant> due_;
};

}  // namespace raa
