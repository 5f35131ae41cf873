// Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System" (1978), the resource algorithm.
//
// Cost: 3(N-1) messages an entry: REQUEST, REPLY and RELEASE with each other node.
// Assumes: every message arrives, in the order sent. A REPLY then proves that all of its sender's earlier
// requests are in our queue.
//
// Beyond the paper: many lock names, several requests per node, shared requests, tries, and nodes that come
// and go.
#pragma once

#include <map>
#include <unordered_map>

#include "node/core/mutex/algorithm.hpp"
#include "node/core/mutex/queue.hpp"

namespace raa::mutex {

class Lamport final : public MutexAlgorithm {
public:
    explicit Lamport(Context& context) : context_{context} {}

    void request(const LockRequest& request) override;
    void release(const LockRequest& request) override;
    void receive(Incarnation from, const LockMessage& message) override;
    void peer_joined(Incarnation peer, std::span<const LockRequest> holds) override;
    void peer_left(Incarnation peer) override;
    [[nodiscard]] std::vector<Incarnation> awaited(const LockRequest& request) const override;
    [[nodiscard]] std::vector<LockRequest> remembered() const override;

private:
    struct Lock {
        Queue queue;         // the paper's request queue: everybody's requests, ours too
        Queue acknowledged;  // ours that have every REPLY, and wait to come first
    };
    struct Own {
        LockRequest request;
        std::vector<Incarnation> outstanding;
    };

    void on_reply(Incarnation from, Own& own);
    void on_acknowledged(const LockRequest& request);
    void on_release(const LockRequest& request);
    void enter_if_first(const std::string& name, Lock& lock);

    Context& context_;
    std::unordered_map<std::string, Lock> locks_;
    std::map<Stamp, Own> own_;
};

}  // namespace raa::mutex
