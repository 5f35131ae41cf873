// Each member's copy of each lock's register, as its Stored events tell it. The copy with the highest ballot
// has the lock's durable holds.
//
// A copy is forgotten with its incarnation, since the next one repeats its holds. So the ballots of a group
// that has been formed again need not be above those of the old one.
#pragma once

#include <deque>
#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

class Registers {
public:
    // The latest registers to become empty are remembered, so that a late copy brings no hold back.
    static constexpr std::size_t empty_ones_kept = 4'096;

    // True for a Stored event whose ballot is the highest of its lock so far.
    bool note(const EventPtr& event);
    void forget(Incarnation who);

    // These return Stored events, or null.
    [[nodiscard]] EventPtr latest(const std::string& lock) const;
    [[nodiscard]] EventPtr copy_at(Incarnation who, const std::string& lock) const;
    // The latest of each lock that has holds.
    [[nodiscard]] std::vector<EventPtr> held() const;
    [[nodiscard]] std::size_t size() const { return locks_.size(); }

private:
    using Copies = std::map<Incarnation, EventPtr>;

    void forget_if(const std::function<bool(Incarnation)>& is_gone);

    std::map<std::string, Copies> locks_;
    std::deque<std::string> emptied_;  // the oldest first; some may have holds again
};

inline const event::Stored& value_of(const EventPtr& stored) {
    return std::get<event::Stored>(stored->what);
}

}  // namespace raa::monitor
