#pragma once

#include <algorithm>
#include <tuple>

#include "common/protocol/group.hpp"

namespace raa {

// By lock; holders first, then waiters in the order of their turns, then those that have no stamp yet.
inline void sort_claims(std::vector<Claim>& claims) {
    std::ranges::stable_sort(claims, {}, [](const Claim& claim) {
        return std::tuple{std::string_view{claim.lock}, !claim.token, !claim.stamp, claim.stamp,
                          claim.member};
    });
}

}  // namespace raa
