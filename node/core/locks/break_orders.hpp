// The orders of `raa break` that this node has lately heard. A holder can miss the news of a break while it
// moves to this node, and must not get its hold back by reclaiming it.
#pragma once

#include <deque>

#include "common/protocol/surveys.hpp"

namespace raa {

class BreakOrders {
public:
    struct Heard {
        BreakOrder order;
        Instant due;  // the end of its grace
    };

    // An order is kept for two leases beyond its grace, which is as long as a broken hold could last.
    explicit BreakOrders(Duration lease) : kept_for_{2 * lease} {}

    // An order that is repeated can shorten its grace, but not extend it.
    const Heard& remember(Instant now, const BreakOrder& order) {
        const auto identity = [](const BreakOrder& it) {
            return std::tie(it.lock, it.token, it.by.user, it.remote, it.privileged);
        };
        Instant due = now + order.grace;
        std::erase_if(heard_, [&](const Heard& it) {
            if (identity(it.order) != identity(order)) return false;
            due = std::min(due, std::max(it.due, now));
            return true;
        });
        if (heard_.size() == limits::remembered_breaks) heard_.pop_front();
        return heard_.emplace_back(Heard{order, due});
    }

    // The most urgent one, or null.
    [[nodiscard]] const Heard* against(Instant now, const std::string& lock, Token token,
                                       const Requester& holder) const {
        const Heard* found = nullptr;
        for (const Heard& it : heard_) {
            const bool applies = now <= it.due + kept_for_ && it.order.lock == lock &&
                                 it.order.token == token && it.order.covers(holder);
            if (applies && (found == nullptr || it.due < found->due)) found = &it;
        }
        return found;
    }

private:
    Duration kept_for_;
    std::deque<Heard> heard_;
};

}  // namespace raa
