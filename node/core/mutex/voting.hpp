// Maekawa, "A sqrt(N) Algorithm for Mutual Exclusion in Decentralized Systems" (1985), by rule 10 of
// docs/design/protocol.md. This is the requester's half; every node is an Arbiter too. With the quorum
// {self, member 0} it is the central coordinator.
//
// Cost: 3(K-1) messages an uncontended entry, for a quorum of K: REQUEST, VOTE (the paper's LOCKED) and
// RELEASE. Assumes: every message arrives, in the order sent; any two quorums share a member.
//
// There is no FAILED. The paper's requester gives a vote back only once it has seen one, and deadlocks when a
// waiter is overtaken without being told. Here whoever does not yet hold gives it back at once.
#pragma once

#include <map>

#include "node/core/mutex/algorithm.hpp"
#include "node/core/mutex/arbiter.hpp"

namespace raa::mutex {

class Voting final : public MutexAlgorithm {
public:
    Voting(Context& context, std::vector<Member> quorum)
        : context_{context}, quorum_{std::move(quorum)}, arbiter_{context} {}

    void request(const LockRequest& request) override;
    void release(const LockRequest& request) override;
    void receive(Incarnation from, const LockMessage& message) override;
    void joined() override { arbiter_.joined(); }
    void peer_joined(Incarnation peer, std::span<const LockRequest> holds) override;
    void peer_left(Incarnation peer) override;
    [[nodiscard]] std::vector<LockRequest> holds() const override;
    [[nodiscard]] std::vector<Incarnation> awaited(const LockRequest& request) const override;
    [[nodiscard]] std::vector<LockRequest> remembered() const override { return arbiter_.remembered(); }

private:
    struct Own {
        LockRequest request;
        std::set<Incarnation> asked;     // each gets the RELEASE
        std::set<Incarnation> lacking;   // asked, and its vote is not here
        std::set<Incarnation> presumed;  // newcomers that count their vote as given, on our HELLO
        bool holding{};
        bool asks_everybody{};
    };

    [[nodiscard]] std::vector<Incarnation> voters(bool everybody) const;
    void canvass(Own& own);
    void enter_if_elected(Own& own);
    void on_inquire(Incarnation arbiter, Own& own, bool for_a_try);

    Context& context_;
    std::vector<Member> quorum_;  // the paper's S(i)
    Arbiter arbiter_;
    std::map<Stamp, Own> own_;
};

}  // namespace raa::mutex
