// Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System" (1978): logical clocks.
#pragma once

#include <algorithm>

#include "common/types.hpp"

namespace raa {

constexpr LamportTime next(LamportTime time) {
    return LamportTime{raw(time) + 1};
}

class LamportClock {
public:
    LamportClock() = default;
    explicit LamportClock(LamportTime start) : time_{start} {}

    [[nodiscard]] LamportTime time() const { return time_; }

    // IR1: a local event ticks the clock.
    LamportTime tick() { return time_ = next(time_); }

    // IR2: a receipt comes after its send, and after our own last event.
    void receive(LamportTime timestamp) { time_ = next(std::max(time_, timestamp)); }

    void reach(LamportTime time) { time_ = std::max(time_, time); }

private:
    LamportTime time_{};
};

}  // namespace raa
