#pragma once

#include "node/lab/stage/cluster.hpp"

namespace raa::lab {

// What is so instead, if the command is an `expect` that fails; else empty.
std::string contradiction(const Cluster& cluster, const Command& command);

// Applies the command. If it is an `expect` that fails, this returns a line that says so, and the trace notes
// it.
std::string perform(Cluster& cluster, const Command& command);

}  // namespace raa::lab
