// Rule 33 of docs/design/durable-holds.md: the locks that may have a durable hold, as far as this node must
// answer for it. A slot's mark is that of its semaphore.
#pragma once

#include <deque>

#include "node/core/registers/registers.hpp"

namespace raa {

class Marks final : private Group::Listener {
public:
    Marks(const NodeConfig& config, Group& group, Registers& registers)
        : config_{config}, registers_{registers} {
        group.add_listener(*this);
    }

    [[nodiscard]] bool has(std::string_view lock) const;

    // These ignore a request that is not durable.
    void note(const LockRequest& request);
    void finish(Stamp request);
    [[nodiscard]] bool is_open(Stamp request) const { return open_.contains(request); }

    void step();

private:
    void started(bool first) override;
    void joined() override { first_sweep_ = registers_.sweeps.request(Sweeps::When::at_once); }
    void peer_joined(Incarnation peer, const PeerHello& hello) override;
    void peer_left(Incarnation peer) override;

    const NodeConfig& config_;
    Registers& registers_;
    std::optional<SweepNumber> first_sweep_;  // since this incarnation joined
    // By lock, the durable requests that are open, or that no sweep has followed yet.
    std::map<std::string, std::size_t, std::less<>> requests_;
    std::map<Stamp, std::string> open_;
    std::deque<std::pair<SweepNumber, std::string>> ended_;
};

}  // namespace raa
