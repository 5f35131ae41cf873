// Finds the entries that overlap a durable hold, and the durable holds that overlap each other.
//
// The messages of a register carry no vectors, so the event that removes a hold may come after the next
// holder's Enter, or never. But a node that enters rightly has the removal in its own copy, and a copy never
// goes back. So an entry into a held lock is at fault only if its own node's copy has the hold too, either at
// the entry or in its next value.
#pragma once

#include "monitor/model/registers.hpp"

namespace raa::monitor {

class DurableDetector {
public:
    std::optional<Alarm> check(const EventPtr& event);
    void forget(Incarnation who) { registers_.forget(who); }

    [[nodiscard]] std::size_t registers_kept() const { return registers_.size(); }

private:
    std::optional<Alarm> enter(const EventPtr& event);
    std::optional<Alarm> store(const EventPtr& event);

    Registers registers_;
    // The alarms that wait for the next value of that incarnation's copy of that lock's register.
    std::map<std::pair<Incarnation, std::string>, Alarm> unconfirmed_;
};

}  // namespace raa::monitor
