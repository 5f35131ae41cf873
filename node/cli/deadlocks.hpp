// Deadlocks, for `raa status` and for a command that waits.
#pragma once

#include "common/protocol/deadlock.hpp"
#include "node/client/channel.hpp"

namespace raa::cli {

// Those that any waiter of `status` is part of. It asks the node again only if there may be one. `whole`
// says that the status is of all locks.
std::vector<Deadlock> deadlocks_in(const call::Status& status, bool whole, const Destination& node);

// For a Channel. It says each cycle once, however many requests and connections the wait takes.
void say_deadlock(const std::string& text);

}  // namespace raa::cli
