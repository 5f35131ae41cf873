#include "node/show/spellings.hpp"

namespace raa {
namespace {

// Lists whoever waits for a resolved path under the name that it gave too, behind that lock's own waiters.
void list_waiters_as_given(std::vector<Claim>& claims) {
    std::vector<Claim> copies;
    for (const Claim& claim : claims) {
        const std::optional<std::string>& name = claim.client->remarks.given_as;
        if (name && !claim.token) copies.emplace_back(claim).lock = *name;
    }
    claims.insert(claims.end(), copies.begin(), copies.end());
    std::ranges::stable_sort(claims, {}, &Claim::lock);
}

}  // namespace

std::vector<Claim> as_one_lock(std::vector<Claim> claims, const std::string& name) {
    drop_first_spellings(claims);
    std::ranges::stable_partition(claims, [](const Claim& claim) { return claim.token.has_value(); });
    for (Claim& claim : claims) claim.lock = name;
    return claims;
}

void arrange_claims(std::vector<Claim>& claims, const std::optional<std::string>& lock) {
    if (lock) {
        claims = as_one_lock(std::move(claims), *lock);
    } else {
        list_waiters_as_given(claims);
    }
}

}  // namespace raa
