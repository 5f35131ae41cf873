// What a settled group of Ricart-Agrawala nodes promises. Each throws a Violation if it is not kept.
#pragma once

#include "tests/sim/plan.hpp"
#include "tests/sim/world.hpp"

namespace raa::sim {

// A minority falls silent, and a lock that it has not asked for lately is granted well within a lease.
void expect_passing_over(World& world, const Plan& plan);

// A node is restarted under its holder, who keeps the lock while clients wait on every node.
void expect_reclaim(World& world, const Plan& plan);

}  // namespace raa::sim
