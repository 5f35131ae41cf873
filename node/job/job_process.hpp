// The process that becomes the job. It is made first, and runs the command only once it is told to.
#pragma once

#include "node/job/cgroup.hpp"
#include "node/job/tether.hpp"

namespace raa::cli {

struct JobProcess {
    pid_t pid{};
    // Send it true to run the command. It answers 0 as it calls execvp, and then errno if that fails.
    Line line;
};

// Throws NoProcess.
JobProcess make_job_process(const Job& job, const CallerSignals& caller, const Cgroup& cgroup,
                            const Tether& tether);

}  // namespace raa::cli
