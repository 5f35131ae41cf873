// Follows the requests that have not been granted, so that the summary can name those that never were.
#pragma once

#include <map>

#include "monitor/model/withdrawals.hpp"

namespace raa::monitor {

class Waiters {
public:
    void note(const EventPtr& event);
    void note(const Gap& gap);
    void note(const Heartbeat& heartbeat) { latest_[heartbeat.by.member] = {heartbeat.by, heartbeat.time}; }
    void forget(Incarnation who) { lives_.erase(who); }

    // Each wait runs to the last sign of its node, by that node's clock. The longest comes first.
    [[nodiscard]] std::vector<Waiting> list() const;

private:
    struct Wait {
        EventPtr asked;
        WallTime since;
    };
    struct Life {
        std::map<std::uint64_t, Wait> waits;  // by request
        WallTime latest;
        bool ended{};
    };

    std::map<Incarnation, Life> lives_;
    Withdrawals withdrawals_;
    std::map<Member, std::pair<Incarnation, WallTime>> latest_;  // of each member's last heartbeat
};

}  // namespace raa::monitor
