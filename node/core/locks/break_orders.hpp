// The orders of `raa break` that this node has lately heard. A holder can miss the news of a break while it
// moves to this node, and must not get its hold back by reclaiming it.
#pragma once

#include <deque>

#include "common/protocol/surveys.hpp"

namespace raa {

class BreakOrders {
public:
    // An order is kept for two leases, which is as long as a broken hold could last.
    explicit BreakOrders(Duration lease) : kept_for_{2 * lease} {}

    void remember(Instant now, const BreakOrder& order) {
        const auto identity = [](const BreakOrder& it) {
            return std::tie(it.lock, it.token, it.by.user, it.remote, it.privileged);
        };
        std::erase_if(heard_, [&](const Heard& it) { return identity(it.order) == identity(order); });
        if (heard_.size() == limits::remembered_breaks) heard_.pop_front();
        heard_.push_back({order, now + kept_for_});
    }

    [[nodiscard]] const BreakOrder* against(Instant now, const std::string& lock, Token token,
                                            const Requester& holder) const {
        const auto found = std::ranges::find_if(heard_, [&](const Heard& it) {
            return now <= it.until && it.order.lock == lock && it.order.token == token &&
                   it.order.covers(holder);
        });
        return found == heard_.end() ? nullptr : &found->order;
    }

private:
    struct Heard {
        BreakOrder order;
        Instant until;
    };

    Duration kept_for_;
    std::deque<Heard> heard_;
};

}  // namespace raa
