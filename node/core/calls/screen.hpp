// What a key with prefixes is shown. The gate checks the names in a call, and this those in a service's
// reply.
//
// A service that cuts a list short must also apply the prefixes itself before it cuts. Otherwise other names
// would crowd the caller's out, and would show in its counts and cursors.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

void hide_other_names(call::Reply& reply, const Prefixes& prefixes);

}  // namespace raa
