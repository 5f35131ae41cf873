// Reads the files `history` and `history.old` of versions 1 and 2, so that they can be migrated.
#pragma once

#include <functional>

#include "common/protocol/history.hpp"

namespace raa::server {

// Passes the records to `use` a few at a time, oldest first, and returns the time from which they are
// complete. Throws Failure.
WallTime read_history_files(const std::string& directory, WallTime now,
                            const std::function<void(const std::vector<HoldRecord>&)>& use);

}  // namespace raa::server
