// Tells a remote client which other members there are, and whether it should move to one of them.
#pragma once

#include "node/core/locks/locks.hpp"

namespace raa {

class Directions {
public:
    Directions(Io& io, const NodeConfig& config, const Group& group, SessionTable& sessions,
               const Locks& locks)
        : io_{io}, config_{config}, group_{group}, sessions_{sessions}, locks_{locks} {}

    // Before any answer to `request`, so that a client that is to leave does not act on a refusal.
    void give(ClientId client, const call::Request& request);

private:
    [[nodiscard]] bool reclaim_would_fail(const ClientSession& session) const;

    Io& io_;
    const NodeConfig& config_;
    const Group& group_;
    SessionTable& sessions_;
    const Locks& locks_;
};

}  // namespace raa
