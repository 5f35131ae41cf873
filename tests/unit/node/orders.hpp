// Tries every order of requests, deliveries and releases for three nodes that each request once.
#pragma once

#include <functional>

#include "tests/unit/node/cluster.hpp"

namespace raa::test {

// Calls `finished` for each way that the run can end, and returns the number of orders.
double explore(Algorithm algorithm, const std::function<void(const Cluster&)>& finished);

}  // namespace raa::test
