// What a node says of itself, without asking any other member.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

// For clients. It has no claims yet, and removed members keep their places in it.
call::Status local_status(const Core& core);

// For monitors. There is a heartbeat only once the group has formed.
Heartbeat heartbeat_of(const Core& core);
Description description_of(const Core& core, const Describe& query);

}  // namespace raa
