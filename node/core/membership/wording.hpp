// Pieces of the sentences that a node says about its group.
#pragma once

#include <string>
#include <vector>

#include "common/protocol/peer.hpp"
#include "common/text/text.hpp"

namespace raa {

// The options in which `one` differs from `other`, as they are typed: "-n 4 --lease 10s".
std::string differing_options(const Settings& one, const Settings& other);

std::string how_to_add(const Address& newcomer, const Address& member);
std::string has_no_seat(const Address& newcomer, const Introduce& member);  // `member` has formed

std::string listed(const std::vector<Address>& addresses);
std::string described(const MemberList& list);  // "a, b and c (joining)"

}  // namespace raa
