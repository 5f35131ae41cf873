// The node's Lamport clock. Requests, entries, exits and advances tick it, and messages carry it.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "common/clock/lamport.hpp"

namespace raa {

class LogicalClock {
public:
    explicit LogicalClock(LamportTime start) { clock_.reach(start); }

    [[nodiscard]] LamportTime time() const { return clock_.time(); }
    LamportTime tick() {
        ring_before(next(time()));
        return clock_.tick();
    }
    void observe(LamportTime timestamp) {
        ring_before(next(timestamp));
        clock_.observe(timestamp);
    }
    void reach(LamportTime target) {
        ring_before(target);
        clock_.reach(target);
    }

    // For checkpoints: `ring` runs just before the clock would reach `at` or pass it, and must set the next
    // alarm.
    void set_alarm(std::optional<LamportTime> at, std::function<void()> ring) {
        alarm_ = at;
        ring_ = std::move(ring);
    }

private:
    void ring_before(LamportTime target) {
        while (alarm_ && target >= *alarm_) std::exchange(ring_, {})();
    }

    LamportClock clock_;
    std::optional<LamportTime> alarm_;
    std::function<void()> ring_;
};

}  // namespace raa
