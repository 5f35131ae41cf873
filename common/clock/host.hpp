// The host's clocks. Pure code never includes this.
#pragma once

#include <ctime>

#include "common/clock/time.hpp"

namespace raa {

inline Instant host_instant() {
    timespec time{};
    // CLOCK_MONOTONIC stops during suspend, so a lease would outlast what its witnesses count.
    clock_gettime(CLOCK_BOOTTIME, &time);
    return Instant{std::chrono::seconds{time.tv_sec} +
                   std::chrono::floor<Duration>(std::chrono::nanoseconds{time.tv_nsec})};
}

inline timespec to_timespec(Duration duration) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
    return {seconds.count(), std::chrono::nanoseconds{duration - seconds}.count()};
}

inline Now host_now() {
    return {host_instant(), std::chrono::floor<Duration>(std::chrono::system_clock::now())};
}

}  // namespace raa
