#pragma once

#include "node/job/cgroup.hpp"
#include "node/job/job.hpp"
#include "node/job/socket_keeper.hpp"
#include "node/job/tether.hpp"

namespace raa::cli {

// The whole life of the supervising process, which is a fresh child of the front. `signals` is a signalfd.
[[noreturn]] void supervise(Channel& channel, SocketKeeper& keeper, const Job& job, const Cgroup& cgroup,
                            Tether& tether, const CallerSignals& caller, int signals, Line front);

}  // namespace raa::cli
