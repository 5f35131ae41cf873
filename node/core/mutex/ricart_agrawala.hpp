// Ricart and Agrawala, "An Optimal Algorithm for Mutual Exclusion in Computer Networks" (1981).
//
// Cost: 2(N-1) messages an entry: a REQUEST to each other node, and its REPLY.
// Assumes: every message arrives.
//
// Beyond the paper (rules 7 and 8 of docs/design/protocol.md): many lock names, several requests per node,
// shared requests, tries (BUSY), giving up (CANCEL), and keeping a permission that nobody else has asked for.
// A node also asks itself, so its own clients queue by the same three rules as everybody else.
// StayingUp builds on this class, to enter without the REPLY of a node that has died.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "node/core/mutex/algorithm.hpp"
#include "node/core/mutex/queue.hpp"

namespace raa::mutex {

class RicartAgrawala : public MutexAlgorithm {
public:
    explicit RicartAgrawala(Context& context) : context_{context} {}

    void request(const LockRequest& request) override;
    void release(const LockRequest& request) override;
    void receive(Incarnation from, const LockMessage& message) override;
    void peer_left(Incarnation peer) override;
    bool reenter(const LockRequest& request) override;
    [[nodiscard]] std::vector<Incarnation> awaited(const LockRequest& request) const override;
    [[nodiscard]] std::vector<LockRequest> remembered() const override;

protected:
    // Exists only while this node wants or holds the lock.
    struct Lock {
        Queue ours;      // waiting or holding
        Queue held;      // those of ours that hold
        Queue deferred;  // the paper's Reply_Deferred
    };
    struct Waiter {
        LockRequest request;
        std::vector<Incarnation> outstanding;  // the paper's Outstanding_Reply_Count, by name
    };

    void on_request(const LockRequest& theirs);
    void on_reply(Incarnation from, Stamp stamp);
    virtual void ask(Incarnation node, const LockRequest& request);
    virtual void consider(Waiter& waiter);  // may end the waiter, and no other
    void enter(Waiter& waiter);
    virtual void reply(const LockRequest& theirs, std::string_view why);
    void defer(Lock& lock, const LockRequest& theirs, std::string_view why);
    void retain(const std::string& name);

    Context& context_;
    std::unordered_map<std::string, Lock> locks_;
    std::map<Stamp, Waiter> waiters_;
    std::unordered_set<std::string> retained_;
};

}  // namespace raa::mutex
