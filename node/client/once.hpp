#pragma once

#include "node/client/shared_channel.hpp"

namespace raa {

// One attempt at a job of `raa once --key`, under an exclusive hold of the job's name. Use it under the
// channel's guard.
class JobAttempt {
public:
    JobAttempt(SharedChannel& channel, Record record);

    // Whether the key is recorded as done. If not, `raa jobs` shows the job as running. Throws Failure.
    bool look_up(SharedChannel::Guard& guard);
    // Reports how the job ended, and records a success if the lock is still `held`. Returns a failure if
    // it is not held, or if the group has not confirmed the record.
    std::optional<call::Failed> end(SharedChannel::Guard& guard, std::uint8_t exit_code, bool held);

private:
    SharedChannel* channel_;
    call::Record question_;
    Instant began_;
};

}  // namespace raa
