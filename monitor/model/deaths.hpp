// The Death rule: every section of an incarnation precedes whatever follows word of its death.
//
// Such word is a marker at some node z: its Drop, its Join with a view that lacks the dead one, or a
// stretch of z's events that the monitor never saw and that may hold either. Under Maekawa z can be an
// arbiter, while the node that enters still lists the dead one.
#pragma once

#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

class Deaths {
public:
    void note(const Window& window);
    void note(const EventPtr& event);
    void note(const Gap& gap);
    void forget(Incarnation who) { lives_.erase(who); }

    // The Drop of `who` that `event` causally follows, or null.
    [[nodiscard]] EventPtr drop_before(Incarnation who, const Event& event) const;

    // Whether `later` follows a marker for the incarnation that entered with `entry`.
    [[nodiscard]] bool separates(const Event& entry, const Event& later) const;

private:
    // Somewhere in these events, their node may have learnt of a death.
    struct Marker {
        std::uint64_t first{};
        std::uint64_t last{};
        VectorClock alive;  // but not of these
    };
    struct Life {
        std::vector<EventPtr> drops;  // of this incarnation: the first by each other
        std::optional<Marker> view;
        std::optional<Marker> gaps;  // from the first to the latest
    };

    // Whether `event` follows a Drop of `who` by a node since dropped itself: a vector forgets such a node,
    // but its own Drop says how much had been heard of it. Its Join and gaps cannot count: they may precede
    // the entry.
    [[nodiscard]] bool drop_before_by_dropped(Incarnation who, const Event& event) const;

    std::map<Incarnation, Life> lives_;
};

}  // namespace raa::monitor
