// Reads the files `history` and `history.old` of versions 1 and 2, so that they can be migrated.
#pragma once

#include <functional>

#include "common/protocol/history.hpp"

namespace raa::server {

// Takes the seal off, and returns whether there was one. Otherwise a process that ended before it had
// migrated the files would leave them claiming to be complete, though they lack its holds.
bool unseal_history_file(const std::string& path);

// Passes the records to `use` a few at a time, oldest first, and returns the time from which they are
// complete, if they were sealed. Throws Failure.
WallTime read_history_files(const std::string& directory, WallTime now,
                            const std::function<void(const std::vector<HoldRecord>&)>& use);

}  // namespace raa::server
