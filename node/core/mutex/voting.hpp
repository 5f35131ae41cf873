// Maekawa, "A sqrt(N) Algorithm for Mutual Exclusion in Decentralized Systems" (1985), by rule 10 of
// docs/design/protocol.md. This is the requester's half; every node is an Arbiter too.
// The algorithm `central` is the same with the quorum {self, coordinator}, where one node is a Coordinator.
//
// Cost: 3(K-1) messages an uncontended entry, for a quorum of K: REQUEST, VOTE (the paper's LOCKED) and
// RELEASE. Assumes: every message arrives, in the order sent; any two quorums share a member.
//
// There is no FAILED. The paper's requester gives a vote back only once it has seen one, and deadlocks when a
// waiter is overtaken without being told. Here whoever does not yet hold gives it back at once.
#pragma once

#include <map>
#include <set>

#include "node/core/mutex/voter.hpp"

namespace raa::mutex {

class Voting final : public MutexAlgorithm {
public:
    Voting(Context& context, std::vector<Member> quorum, std::optional<Member> coordinator_if_any = {});

    void request(const LockRequest& request) override;
    void release(const LockRequest& request) override;
    void receive(Incarnation from, const LockMessage& message) override;
    void joined() override { voter_->joined(); }
    void peer_joined(Incarnation peer, std::span<const LockRequest> holds) override;
    void peer_left(Incarnation peer) override;
    [[nodiscard]] std::vector<LockRequest> holds(Incarnation peer) const override;
    [[nodiscard]] std::vector<Incarnation> awaited(const LockRequest& request) const override;
    [[nodiscard]] std::vector<LockRequest> remembered() const override { return voter_->remembered(); }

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
    [[nodiscard]] bool awaits_coordinator(const Own& own) const;
    [[nodiscard]] bool presumes(const Own& own, Incarnation newcomer) const;
    void canvass(Own& own);
    void enter_if_elected(Own& own);
    void on_inquire(Incarnation arbiter, Own& own, bool for_a_try);

    Context& context_;
    std::vector<Member> quorum_;  // the paper's S(i)
    std::optional<Member> coordinator_;
    std::unique_ptr<Voter> voter_;
    std::map<Stamp, Own> own_;
};

}  // namespace raa::mutex
