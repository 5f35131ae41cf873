// `raa break`: takes the order to the holder's node, which alone knows whose hold it is and when it has
// ended.
//
// An order names a token, so one that is repeated or late harms no later holder.
#pragma once

#include <deque>

#include "node/core/locks/locks.hpp"

namespace raa {

class Breaks {
public:
    Breaks(Io& io, const NodeConfig& config, Group& group, Locks& locks)
        : io_{io}, group_{group}, locks_{locks}, timing_{config.settings.lease}, last_number_{config.seed} {}

    void ask(ClientId client, const ClientSession& session, const call::Break& call);
    void receive(const Frame& frame);
    // A holder may miss the news of a break, as it moves to this node. True if it has refused the call.
    bool refuses(ClientId client, const ClientSession& session, const call::Reclaim& call);
    // Its reclaim may have been under way when the order came.
    void hold_resumed(const ClientSession& session, std::uint64_t id);
    void step();
    [[nodiscard]] Instant next_step() const { return open_.empty() ? never : repeat_at_; }

private:
    struct Open {
        Caller caller;
        BreakOrder order;
        Instant until;
        std::set<Member> awaited;
        BreakOutcome outcome = BreakOutcome::not_held;
    };

    struct Heard {
        BreakOrder order;
        Instant at;
    };

    BreakOutcome obey(const BreakOrder& order);
    [[nodiscard]] const BreakOrder* order_against(const std::string& lock, Token token,
                                                  const Requester& holder) const;
    void answer(const Open& open);

    Io& io_;
    Group& group_;
    Locks& locks_;
    Timing timing_;
    std::uint64_t last_number_;  // from a random start, so that answers to a predecessor do not count
    std::map<std::uint64_t, Open> open_;
    Instant repeat_at_;
    std::deque<Heard> heard_;  // for as long as a broken hold could last
};

}  // namespace raa
