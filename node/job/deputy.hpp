// The front returns when the command ends, though leftover processes may keep the lock for much longer. It
// leaves a child in its place, so that there are still two processes, each of which ends the leftovers if the
// other is killed.
#pragma once

#include "node/job/cgroup.hpp"
#include "node/job/tether.hpp"

namespace raa::cli {

struct Deputy {
    Channel& channel;
    const Job& job;
    Cgroup& cgroup;
    const Tether& tether;
    Line& supervisor;
    int signals;   // a signalfd
    int tripwire;  // continues its owner when the supervisor dies
};

// Returns at once. Only if no process can be made, it does the work itself until the lock is released.
void appoint(const Deputy& deputy);

}  // namespace raa::cli
