// Lamport (1978), "Physical Clocks". It stamps events for people to read; no lease or verdict uses it.
#pragma once

#include <algorithm>

#include "common/clock/time.hpp"

namespace raa {

class PhysicalClock {
public:
    static constexpr Duration usual_min_delay{1};

    // With `min_delay` above the true delay, every message pushes the group's clocks further ahead.
    PhysicalClock(Instant start, WallTime reading, double drift_ppm, Duration min_delay = usual_min_delay)
        : start_{start}, reading_at_start_{reading}, drift_{drift_ppm / 1e6}, min_delay_{min_delay} {}

    // IR1': between messages the clock runs on by itself.
    [[nodiscard]] WallTime read(Instant now) const {
        const Duration elapsed = now - start_;
        return reading_at_start_ + elapsed + std::chrono::duration_cast<Duration>(elapsed * drift_);
    }

    // IR2': a message stamped T sets it to max(own, T + the minimum delay). Returns the jump.
    Duration observe(Instant now, WallTime timestamp) {
        const Duration jump = std::max(Duration::zero(), timestamp + min_delay_ - read(now));
        reading_at_start_ += jump;
        return jump;
    }

private:
    Instant start_;
    WallTime reading_at_start_;
    double drift_;
    Duration min_delay_;
};

}  // namespace raa
