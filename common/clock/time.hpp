#pragma once

#include <chrono>

namespace raa {

using Duration = std::chrono::microseconds;

// A reading of this host's monotonic clock, which counts through suspend. Leases use nothing else.
struct Monotonic {};
using Instant = std::chrono::time_point<Monotonic, Duration>;
inline constexpr Instant never = Instant::max();

using WallTime = std::chrono::sys_time<Duration>;

// Pure code is told the time with every input.
struct Now {
    Instant steady;
    WallTime wall;
};

}  // namespace raa
