// Rules F1 and F8: which group a state directory is of, and whether this process returns to it.
#pragma once

#include "node/core/base/storage.hpp"

namespace raa {

// The group that a process belongs to, and how it came to.
struct Membership {
    Agreement agreement;  // of the founders
    MemberList list;
    Legacy legacy;
    bool restored{};   // from the state directory
    bool founded{};    // this process helped to form the group
    bool re_formed{};  // it came by --new-group, and not as a member that restarts
};

// None if there is no stored group, or --new-group leaves it. Throws Failure{settings} if the stored group
// does not fit the options.
std::optional<Membership> restore(Io& io, const NodeConfig& config);

// What the stored group leaves to a new one.
Legacy legacy_of(const StoredState& stored);

void store(Storage& storage, const NodeConfig& config, const Membership& membership);

// Whether this node and its listed peers are exactly these, which are sorted.
bool lists_exactly(const NodeConfig& config, const std::vector<Address>& members);

}  // namespace raa
