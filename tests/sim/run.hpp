#pragma once

#include <string>
#include <vector>

#include "common/types.hpp"
#include "tests/sim/coverage.hpp"

namespace raa::sim {

// From this seed on, every run changes the members, if its algorithm can.
constexpr std::uint64_t only_changes_from = 1'000'000'000;

// One seed: a start, six leases of faults, and then calm until everybody is served. Throws Violation.
// Tracing changes nothing in the run.
Coverage run(Algorithm algorithm, std::uint64_t seed, std::vector<std::string>* trace = nullptr);

}  // namespace raa::sim
