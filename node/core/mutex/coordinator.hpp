// The central coordinator. It votes for requests in the order in which they arrive, and never asks for a vote
// back. Stamps only name the requests.
//
// Cost: 3 messages an entry: REQUEST, VOTE and RELEASE. Assumes: every message arrives, in the order sent.
#pragma once

#include <list>
#include <unordered_map>

#include "node/core/mutex/queue.hpp"
#include "node/core/mutex/voter.hpp"

namespace raa::mutex {

class Coordinator final : public Voter {
public:
    explicit Coordinator(Context& context) : context_{context} {}

    void on_request(const LockRequest& request) override;
    void on_release(const LockRequest& request) override;

    void joined() override;
    void count_as_voted(const LockRequest& hold) override { locks_[hold.lock].votes.insert(hold); }
    void peer_left(Incarnation peer) override;
    [[nodiscard]] std::vector<LockRequest> remembered() const override;

private:
    struct Lock {
        Queue votes;                     // given, and not yet back; several only if they are shared
        std::list<LockRequest> waiting;  // in order of arrival

        [[nodiscard]] bool unused() const { return votes.empty() && waiting.empty(); }
    };

    void vote(Lock& lock);

    Context& context_;
    std::unordered_map<std::string, Lock> locks_;
    bool joined_ = false;
};

}  // namespace raa::mutex
