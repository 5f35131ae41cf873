// A withdrawal ends the sections of its seal, like an Exit that any node can make. Events must be noted in
// causal order.
#pragma once

#include <deque>
#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

class Withdrawals {
public:
    void note(const Event& event);

    // Whether the request that this Request or Enter is about has been withdrawn.
    [[nodiscard]] bool covers(const Event& event) const { return find(event) != nullptr; }
    // Whether its client had moved on when it was granted, and so was never inside.
    [[nodiscard]] bool unused(const Section& section) const;
    // Whether `one` had been withdrawn before `other` began.
    [[nodiscard]] bool orders(const Section& one, const Section& other) const;

private:
    struct Withdrawal {
        Token token{};
        std::map<Incarnation, std::uint64_t> heard;  // who has set it aside, and in which event
    };

    [[nodiscard]] const Withdrawal* find(const Event& event) const;

    std::map<std::uint64_t, Withdrawal> by_seal_;
    std::deque<std::uint64_t> in_order_;
};

}  // namespace raa::monitor
