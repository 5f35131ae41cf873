// raa status NAME --watch: a line at each change of holder, which the node pushes.
#pragma once

#include "common/clock/time.hpp"
#include "node/client/destination.hpp"

namespace raa::cli {

// Ends only by a signal or a Failure. The node may be missing until `start_by`, and at any time once it has
// been there.
[[noreturn]] void watch_holders(const Destination& node, const std::string& lock, bool json,
                                Instant start_by);

}  // namespace raa::cli
