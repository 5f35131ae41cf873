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
    void set(const Key& key, Instant due) {
        cancel(key);
        if (due == never) return;
        due_.emplace(key, due);
        queue_.emplace(due, key);
    }

    void cancel(const Key& key) {
        if (due_.empty()) return;
        if (const auto timer = due_.extract(key)) queue_.erase({timer.mapped(), key});
    }

    [[nodiscard]] Instant next() const { return queue_.empty() ? never : queue_.begin()->first; }

    [[nodiscard]] std::size_t size() const { return due_.size(); }

    // Takes out the earliest timer, if it is due.
    std::optional<Key> pop(Instant now) {
        if (queue_.empty() || next() > now) return std::nullopt;
        Key key = queue_.begin()->second;
        cancel(key);
        return key;
    }

private:
    std::set<std::pair<Instant, Key>> queue_;
    std::unordered_map<Key, Instant> due_;
};

}  // namespace raa
