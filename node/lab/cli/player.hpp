// Plays commands on a cluster, and prints what they cause.
#pragma once

#include "node/lab/stage/cluster.hpp"
#include "node/lab/view/transcript.hpp"

namespace raa::lab {

// Returns false after an overlap, or an `expect` that fails. Throws wrong_line().
bool play(Cluster& cluster, const Command& command, Detail detail);

void print_state(const Cluster& cluster);
void print_summary(const Cluster& cluster);

}  // namespace raa::lab
