// A node of the first revision, for mixed groups: the shipped Node with rules 11 to 19 turned off, behind the
// codec of that release.
#pragma once

#include "common/protocol/peer.hpp"

namespace raa::sim {

// What that codec makes of a message: it strips the fields that it does not know, and refuses such verbs.
std::optional<PeerMessage> in_revision_1(PeerMessage message);

}  // namespace raa::sim
