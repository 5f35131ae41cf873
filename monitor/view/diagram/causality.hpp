// Happened-before among some events of a run.
//
// An event's own vector is not enough: it counts events that are not here, and has no entry for a dropped
// incarnation, whose events may be in its past all the same.
#pragma once

#include <map>

#include "common/protocol/event.hpp"

namespace raa::monitor {

class Causality {
public:
    struct Place {
        std::size_t life{};                // an index into lives()
        std::vector<std::uint32_t> clock;  // by life: how many of its events here are this one or precede it
        std::vector<std::size_t> after;    // the events from which the rest of its past follows
    };

    // Causes must come before their effects.
    explicit Causality(const std::vector<EventPtr>& events);

    [[nodiscard]] const Place& place(std::size_t event) const { return places_[event]; }

    // Those with events here, in order of appearance.
    [[nodiscard]] const std::vector<Incarnation>& lives() const { return lives_; }

private:
    std::vector<Incarnation> lives_;
    std::vector<Place> places_;
};

}  // namespace raa::monitor
