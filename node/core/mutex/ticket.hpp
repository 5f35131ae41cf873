// Rule 17: a ticket's code. A process tells its key to the members alone, so a client cannot make one up.
#pragma once

#include "common/protocol/message.hpp"

namespace raa::mutex {

// Of all the ticket's other fields, the lock and the mode.
std::uint64_t mac_of(const Ticket& ticket, const LockRequest& request, std::string_view key);

}  // namespace raa::mutex
