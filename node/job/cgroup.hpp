// A cgroup for one job, inside the caller's. cgroup.kill ends all its processes at once: also those of other
// users, and those that fork faster than a search can follow. Where we may make none, or it would hide the
// caller's limits from the job, this does nothing.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "node/job/job.hpp"

namespace raa::cli {

class Cgroup {
public:
    explicit Cgroup(Token token);
    Cgroup(const Cgroup&) = delete;
    Cgroup& operator=(const Cgroup&) = delete;
    ~Cgroup() { dissolve(); }

    // As fork(2), with the child inside. Moving it there afterwards would take several milliseconds.
    [[nodiscard]] pid_t fork_inside() const;

    [[nodiscard]] std::vector<pid_t> members() const;
    void kill() const;

    // Moves what still runs back to the caller's cgroup, and removes this one.
    void dissolve() const;
    void disown() { path_.clear(); }  // another process will dissolve it

private:
    std::string parent_;
    std::string path_;  // empty if there is none
};

}  // namespace raa::cli
