#pragma once

#include <csignal>
#include <ctime>

#include "common/clock/host.hpp"
#include "node/job/job.hpp"

namespace raa::cli {

// Sends us SIGCONT, which also wakes a supervisor that somebody has stopped. The clock counts through
// suspend.
class Alarm {
public:
    Alarm() {
        sigevent event{.sigev_signo = SIGCONT, .sigev_notify = SIGEV_SIGNAL};
        if (timer_create(CLOCK_BOOTTIME, &event, &timer_) != 0) throw NoProcess{};
    }

    void set(Instant at) const {
        const itimerspec setting{.it_value = to_timespec(std::max(at.time_since_epoch(), Duration{1}))};
        timer_settime(timer_, TIMER_ABSTIME, &setting, nullptr);
    }

private:
    timer_t timer_{};
};

}  // namespace raa::cli
