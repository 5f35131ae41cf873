// The node's Lamport clock. Every event ticks it, and messages carry it: if a happened before b, C(a) < C(b).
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
        while (alarm_ && next(time()) >= *alarm_) ring();  // which is an event too, and moves the clock
        return clock_.tick();
    }
    // A receipt comes after its send, and after our own last event.
    void receive(LamportTime timestamp) {
        reach(timestamp);
        tick();
    }
    void reach(LamportTime target) {
        while (alarm_ && target >= *alarm_) ring();
        clock_.reach(target);
    }

    // For checkpoints: `action` runs just before the clock would reach `at` or pass it, and must set the next
    // alarm before it moves the clock. That may be at any event, a send too, so whatever a checkpoint holds
    // must agree with the events so far whenever the next is recorded.
    void set_alarm(std::optional<LamportTime> at, std::function<void()> action) {
        alarm_ = at;
        action_ = std::move(action);
    }

private:
    void ring() { std::exchange(action_, {})(); }

    LamportClock clock_;
    std::optional<LamportTime> alarm_;
    std::function<void()> action_;
};

}  // namespace raa
