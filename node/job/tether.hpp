// The descriptor that a job inherits, as it would from flock. The lock is kept until every copy of it is
// closed. It is one end of a socket pair, and our end hangs up when the last copy goes. The node's own socket
// would not do: the job could then speak for the hold.
#pragma once

#include <sys/types.h>

#include <vector>

#include "node/job/job.hpp"

namespace raa::cli {

class Tether {
public:
    Tether();

    void keep_across_exec() const;             // in the job's process
    void close_jobs_end() { jobs_end_ = {}; }  // in ours, or we would wait for ourselves

    [[nodiscard]] bool held() const;
    [[nodiscard]] pollfd hang_up() const { return {ours_.get(), 0}; }  // wakes a poll when held() turns false

    // The processes that /proc shows with a copy.
    [[nodiscard]] std::vector<pid_t> holders() const;

private:
    explicit Tether(std::pair<Line, Line> ends);

    Line ours_;
    Descriptor jobs_end_;
    ino_t inode_{};  // of the job's end
};

}  // namespace raa::cli
