// An ephemeral group keeps nothing on disk, so it refuses the calls whose promise a restart would break.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

// The answer of an ephemeral group to this call, if it refuses it.
std::optional<call::Failed> ephemeral_refusal(const call::Request& request);

}  // namespace raa
