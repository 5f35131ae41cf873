// Pieces of the sentences that a node says about its group.
#pragma once

#include <string>
#include <vector>

#include "common/protocol/group.hpp"

namespace raa {

// The options in which `one` differs from `other`, as they are typed: "-n 4 --lease 10s".
std::string differing_options(const Settings& one, const Settings& other);

std::string listed(const std::vector<std::string>& names);  // "a, b and c"
std::string listed(const std::vector<Address>& addresses);

}  // namespace raa
