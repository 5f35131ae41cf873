// Lamport (1978), "Physical Clocks". It stamps events for people to read; no lease or verdict uses it.
#pragma once

#include <algorithm>

#include "common/clock/time.hpp"

namespace raa {

class PhysicalClock {
public:
    // Were this above the true delay, every message would push the group's clocks further ahead.
    static constexpr Duration minimum_delay{1};

    PhysicalClock(Instant start, WallTime reading, double drift_ppm)
        : start_{start}, reading_at_start_{reading}, drift_{drift_ppm / 1e6} {}

    // IR1': between messages the clock runs on by itself.
    [[nodiscard]] WallTime read(Instant now) const {
        const Duration elapsed = now - start_;
        return reading_at_start_ + elapsed + std::chrono::duration_cast<Duration>(elapsed * drift_);
    }

    // IR2': a message stamped T sets it to max(own, T + the minimum delay). Returns the jump.
    Duration observe(Instant now, WallTime timestamp) {
        const Duration jump = std::max(Duration::zero(), timestamp + minimum_delay - read(now));
        reading_at_start_ += jump;
        return jump;
    }

private:
    Instant start_;
    WallTime reading_at_start_;
    double drift_;
};

}  // namespace raa
