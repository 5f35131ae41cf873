// Finds the deadlocks that the waiters of a status are part of. A status is not of one instant, so a cycle
// counts only if a second look at all locks shows it too.
#pragma once

#include <set>

#include "common/protocol/deadlock.hpp"

namespace raa {

class DeadlockSearch {
public:
    // `whole` says that the claims are those of all locks.
    DeadlockSearch(const std::vector<Claim>& claims, bool whole);

    // It wants them only if there may be a deadlock, and at most twice.
    [[nodiscard]] bool wants_all_claims() const { return searching_; }
    void see(std::vector<Claim> all);

    [[nodiscard]] const std::vector<Deadlock>& found() const { return found_; }

private:
    std::optional<std::set<std::string>> only_;  // locks
    bool searching_ = true;
    std::optional<std::vector<Claim>> earlier_;
    std::vector<Deadlock> found_;
};

}  // namespace raa
