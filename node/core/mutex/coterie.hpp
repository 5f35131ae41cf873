// Who votes for whom. Nodes of different releases must agree on these sets, so they never change.
#pragma once

#include <cstddef>
#include <vector>

#include "common/types.hpp"

namespace raa::mutex {

// Maekawa's S(i), sorted. Any two sets intersect, i is in S(i), all sets have one size, and every member is
// in equally many.
std::vector<Member> maekawa_quorum(std::size_t group_size, Member member);

inline constexpr Member coordinator{0};

// Oneself and the coordinator.
std::vector<Member> central_quorum(Member member);

}  // namespace raa::mutex
