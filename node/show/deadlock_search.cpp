#include "node/show/deadlock_search.hpp"

namespace raa {

DeadlockSearch::DeadlockSearch(const std::vector<Claim>& claims, bool whole) {
    if (whole) {
        see(claims);
        return;
    }
    only_.emplace();
    for (const Claim& claim : claims) only_->insert(claim.lock);
    searching_ = std::ranges::any_of(
        claims, [](const Claim& claim) { return !claim.token && claim.age >= shortest_deadlock; });
}

void DeadlockSearch::see(std::vector<Claim> all) {
    if (!earlier_) {
        searching_ = !find_deadlocks(all).empty();
        earlier_ = std::move(all);
        return;
    }
    searching_ = false;
    found_ = find_deadlocks(claims_in_both(*earlier_, all));
    std::erase_if(found_, [this](const Deadlock& deadlock) {
        return only_ && std::ranges::none_of(deadlock.waits, [this](const Deadlock::Wait& wait) {
                   return only_->contains(wait.waiter.lock);
               });
    });
}

}  // namespace raa
