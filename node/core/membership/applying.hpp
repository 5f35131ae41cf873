// Rule F9: under --join, a process founds no group. It waits until that of its peers has a seat for it.
#pragma once

#include "node/core/membership/introductions.hpp"
#include "node/core/membership/stored_group.hpp"

namespace raa {

// Returns the group once its list has this node.
std::optional<Membership> receive_as_applicant(Io& io, const NodeConfig& config, Introductions& introductions,
                                               const Introduce& theirs);

std::string progress_of_applicant(const NodeConfig& config, const Introductions& introductions);

}  // namespace raa
