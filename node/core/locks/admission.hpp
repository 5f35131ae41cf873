// Whether a client's request for a lock is well formed, and within the limits of docs/reference/limits.md.
#pragma once

#include "node/core/locks/request_table.hpp"

namespace raa {

// The answer to a request that must not be added to the table.
std::optional<call::Failed> refusal_of(const ClientRequest& request, const Remarks& remarks,
                                       const ClientSession& session, const RequestTable& table,
                                       bool links_congested);

}  // namespace raa
