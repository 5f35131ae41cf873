// Holders, waiters and eventcounts in words, for `raa status`, `raa lock --verbose` and `raa checkpoint
// verify`.
#pragma once

#include <set>

#include "common/protocol/client.hpp"

namespace raa {

using Names = std::vector<std::string>;  // by Member; not escaped

// A drained node says that it is ready, and that it is draining.
inline bool grants(const call::Status& status) {
    return status.readiness == Readiness::ready && !status.draining;
}

bool client_lists_differ(const call::Status& status);  // among the members that answer

Names names_in(const call::Status& status);
std::string name_of_member(const Names& names, Member member);

// "held for 2.0 s by ann@web1 pid 4711 (backup.sh) on web1:1234, token 17"
std::string describe(const Claim& claim, const Names& names);

// Those that the callers of a semaphore have given. `claims` are sorted by lock.
std::set<unsigned> limits_on(const std::vector<Claim>& claims, const std::string& lock);

void print_claims(const std::vector<Claim>& claims, const Names& names);  // sorted by lock
void print_eventcounts(const std::vector<EventcountValue>& eventcounts);

}  // namespace raa
