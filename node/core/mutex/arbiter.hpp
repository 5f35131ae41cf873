// The voter's half of Maekawa's algorithm; see voting.hpp.
#pragma once

#include <map>
#include <unordered_map>

#include "node/core/mutex/queue.hpp"
#include "node/core/mutex/voter.hpp"

namespace raa::mutex {

class Arbiter final : public Voter {
public:
    explicit Arbiter(Context& context) : context_{context} {}

    void on_request(const LockRequest& request) override;
    void on_release(const LockRequest& request) override;
    void on_relinquish(const LockRequest& request) override;
    void on_holding(const LockRequest& holder) override;

    void joined() override;
    void count_as_voted(const LockRequest& hold) override { locks_[hold.lock].votes.insert(hold); }
    void peer_left(Incarnation peer) override;
    [[nodiscard]] std::vector<LockRequest> remembered() const override;

private:
    struct Lock {
        Queue votes;                         // given, and not yet back; several only if they are shared
        Queue waiting;                       // the paper's WAITING QUEUE
        std::map<Stamp, LockRequest> tries;  // the tries among the votes and the waiting

        [[nodiscard]] bool unused() const { return votes.empty() && waiting.empty(); }
    };

    void vote(const std::string& name, Lock& lock);
    void inquire(const Lock& lock, const LockRequest& waiter);
    void refuse_tries(Lock& lock, auto hopeless);

    Context& context_;
    std::unordered_map<std::string, Lock> locks_;
    bool joined_ = false;
};

}  // namespace raa::mutex
