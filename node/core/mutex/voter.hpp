// The half of a voting algorithm that gives this node's vote; see voting.hpp.
#pragma once

#include "node/core/mutex/algorithm.hpp"

namespace raa::mutex {

class Voter {
public:
    virtual ~Voter() = default;

    virtual void on_request(const LockRequest& request) = 0;
    virtual void on_release(const LockRequest& request) = 0;
    // These two answer an INQUIRE.
    virtual void on_relinquish(const LockRequest& /*request*/) {}
    virtual void on_holding(const LockRequest& /*holder*/) {}

    // It gives no vote before this, since a holder that it has not met may have its predecessor's.
    virtual void joined() = 0;
    virtual void count_as_voted(const LockRequest& hold) = 0;
    virtual void peer_left(Incarnation peer) = 0;
    [[nodiscard]] virtual std::vector<LockRequest> remembered() const = 0;
};

}  // namespace raa::mutex
