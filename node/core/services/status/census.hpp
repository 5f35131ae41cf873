// A census lists the holders and waiters of the whole group. Status and the search for deadlocks both take
// one.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

struct Census {
    std::vector<Claim> claims;  // by lock; holders first, then waiters in the order of their turns
    std::uint64_t omitted{};    // claims past the limit
    std::vector<Member> unanswered;
    std::map<Member, std::string> lacks;  // as each other member has reported it
};

StatusReport own_claims(const Locks& locks, const StatusQuery& query);
// A null `lock` stands for all of them.
void add_durable_claims(const Core& core, const std::optional<std::string>& lock, std::vector<Claim>& claims);
void take_census(Core& core, const StatusQuery& query, std::function<void(Census)> done);

// The status that a client is shown: what this node says of itself, and the census.
call::Status status_with(const Core& core, const Census& census);

}  // namespace raa
