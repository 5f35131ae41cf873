// Whether a client may make a call at all, by the rules and the names that the call declares.
#pragma once

#include "node/core/locks/session_table.hpp"

namespace raa {

// The answer to a call that may not be made, without its id.
std::optional<call::Failed> refusal_of(const call::Rules& rules, const ClientSession& session,
                                       const NodeConfig& config);
std::optional<call::Failed> refusal_of(const call::Names& names, const ClientSession& session);

}  // namespace raa
