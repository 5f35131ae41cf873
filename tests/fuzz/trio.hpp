// Three nodes on a perfect network, the same in every run: so a message that one run captured fits the next.
// Unlike the simulator it judges nothing, since a forged message may break any promise.
#pragma once

#include <array>

#include "node/core/node.hpp"

namespace raa::fuzz {

class Trio {
public:
    static constexpr ClientId resident{1};  // each node has this client

    // Formed and ready. Node 0's client holds the lock "a", and node 1's waits for it.
    explicit Trio(Algorithm algorithm);
    static NodeConfig config(std::size_t node, Algorithm algorithm);

    void call(std::size_t node, const call::Request& request);
    void run_for(Duration span);
    void restart(std::size_t node, NodeConfig config);

    // Takes over the hold of "a", with its true ticket where the algorithm gives one.
    [[nodiscard]] call::Reclaim reclaim(std::uint64_t id) const;

    // What clients and operators may do. Together these send every kind of message.
    static constexpr int scenarios = 10;
    void act_out(int scenario);

    std::array<std::optional<Node>, 3> nodes;
    Now now{Instant{std::chrono::hours{1}}, WallTime{std::chrono::hours{500'000}}};

    std::vector<PeerMessage> received;  // by node 0, since the constructor
    std::vector<call::Reply> replies;
    std::vector<EventPtr> events;  // in true order
    std::vector<LocalState> checkpoints;
    std::array<std::optional<StoredState>, 3> disks;

private:
    Instant step(std::size_t node);

    Algorithm algorithm_;
    Ticket ticket_;
    std::vector<Outbox::Mail> mail_;
};

}  // namespace raa::fuzz
