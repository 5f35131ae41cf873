// What a mutual exclusion algorithm sees, and what it must do. Leases, retransmission and tokens lie outside.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/protocol/message.hpp"

namespace raa::mutex {

// No call here calls back into the algorithm.
class Context {
public:
    virtual ~Context() = default;

    [[nodiscard]] virtual Incarnation self() const = 0;
    // The other incarnations that may be alive. One that has left holds nothing, and never will.
    [[nodiscard]] virtual const std::vector<Incarnation>& view() const = 0;

    // Arrives exactly once and in order, unless the peer leaves. A message to oneself is free.
    virtual void send(Incarnation to, Verb verb, const LockRequest& about) = 0;

    // The verdict on an own request; only a try may be refused. MutexAlgorithm::release follows either.
    virtual void permitted(const LockRequest& request) = 0;
    virtual void refused(const LockRequest& request) = 0;

    // For `-v` and the diagram.
    virtual void answers(const LockRequest& request, std::string_view why) = 0;
    virtual void defers(const LockRequest& request, std::string_view why) = 0;
};

// One instance serves every lock name, for the life of one incarnation.
class MutexAlgorithm {
public:
    virtual ~MutexAlgorithm() = default;

    // Only once joined. The stamp is later than every stamp that this node has seen.
    virtual void request(const LockRequest& request) = 0;
    // Ends an own request, whether it holds, waits or was refused.
    virtual void release(const LockRequest& request) = 0;
    virtual void receive(Incarnation from, const LockMessage& message) = 0;

    // This node has met every incarnation that could hold a lock. Messages may come before that.
    virtual void joined() {}
    // The peer's HELLO has come, with what its `holds` returned. Its later requests will be stamped after
    // ours.
    virtual void peer_joined(Incarnation /*peer*/, std::span<const LockRequest> /*holds*/) {}
    virtual void peer_left(Incarnation peer) = 0;
    // For our HELLO to a newcomer. Once we have joined, its `peer_joined` follows in the same step.
    [[nodiscard]] virtual std::vector<LockRequest> holds(Incarnation /*peer*/) const { return {}; }

    // In place of `request`: true if a permission kept from an earlier hold admits it at once.
    virtual bool reenter(const LockRequest& /*request*/) { return false; }

    // For reports: on whom an own request waits, and every request in this node's queues.
    [[nodiscard]] virtual std::vector<Incarnation> awaited(const LockRequest& request) const = 0;
    [[nodiscard]] virtual std::vector<LockRequest> remembered() const = 0;
};

std::unique_ptr<MutexAlgorithm> make_algorithm(const Settings& settings, Context& context);

// Whose votes `member` needs; empty unless the algorithm votes.
std::vector<Member> quorum_of(const Settings& settings, Member member);

}  // namespace raa::mutex
