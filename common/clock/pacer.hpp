#pragma once

#include <algorithm>
#include <optional>

#include "common/clock/time.hpp"

namespace raa {

// Keeps costly work to a third of an event loop's time, so that the rest is left for leases and locks. A
// piece of work is timed up to the loop's next turn, which includes encoding its result.
class Pacer {
public:
    // Ask once in every turn.
    [[nodiscard]] bool rested(Instant now) {
        constexpr Duration longest_rest = std::chrono::milliseconds{250};  // the process may have been frozen
        if (began_) rest_until_ = now + std::min(2 * (now - *began_), longest_rest);
        began_.reset();
        return now >= rest_until_;
    }

    void begin_work(Instant now) { began_ = now; }

    [[nodiscard]] Instant next_turn(bool work_waits) const {
        return began_.value_or(work_waits ? rest_until_ : never);
    }

private:
    std::optional<Instant> began_;
    Instant rest_until_;
};

}  // namespace raa
