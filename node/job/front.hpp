#pragma once

#include "node/job/job.hpp"

namespace raa::cli {

// Runs the job under its hold, and returns the exit code of `raa lock`; or nothing, if the hold went bad
// before the job began. By then the hold is released, unless leftover processes keep it. Either way the
// channel is used up. Throws Failure{lock_lost}.
std::optional<int> run_job(Channel& channel, const Job& job);

}  // namespace raa::cli
