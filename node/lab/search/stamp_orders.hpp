// A search that leaves the clocks out, and so has far fewer states.
//
// An algorithm only compares stamps, and all that the clocks guarantee is that a request is stamped later
// than every request that its node has heard of. So this takes each order that the stamps could have, and
// tries every run that keeps the guarantee for it. That includes every true run, but perhaps also some that
// no clocks would produce. So a pass holds, and a fault must be found again with the clocks.
#pragma once

#include "node/lab/search/search.hpp"
#include "node/lab/stage/setup.hpp"

namespace raa::lab {

// Without these rules there is no one order, or no such guarantee. Shipped numbers the stamps from 1.
inline bool has_stamp_orders(const Setup& setup) {
    return setup.has(Rule::tie_break) && setup.has(Rule::clock_update) && setup.tick == Tick::before;
}

// The bound on states is for all the orders together. The result has no depth and no schedule.
Exploration explore_stamp_orders(const Setup& setup, const Scope& scope);

}  // namespace raa::lab
