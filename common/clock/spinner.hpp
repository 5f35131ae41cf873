#pragma once

#include <sched.h>

#include <algorithm>

#include "common/clock/host.hpp"

namespace raa {

// A node and its local client often answer each other sooner than a sleeping thread can be woken. This looks
// for such an answer for a moment, and meanwhile leaves the core to anybody who wants it.
class Spinner {
public:
    // Whether `look` returned true in time. If not, the caller sleeps as usual.
    bool spin(const auto& look) {
        const Instant start = host_instant();
        if (start < rest_until_) return false;
        while (true) {
            sched_yield();
            const bool found = look();
            const Duration spent = host_instant() - start;
            if (!found && spent <= longest) continue;
            rest_ =
                spent <= longest ? Duration::zero() : std::min(2 * rest_ + rest_factor * spent, longest_rest);
            rest_until_ = start + rest_;
            return found;
        }
    }

private:
    static constexpr Duration longest{60};
    // So slow answers, or a busy machine on which yielding loses a time slice, cost little.
    static constexpr int rest_factor = 50;
    static constexpr Duration longest_rest = std::chrono::seconds{1};

    Duration rest_{};  // doubles with each miss, or a waiter in a long queue would spin at every turn
    Instant rest_until_;
};

}  // namespace raa
