// Follows each hold from node to node. A hold that is reclaimed has several claims, of which only the latest
// is its client's; an earlier one stays open until it expires or its node is dropped.
#pragma once

#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

class Holds {
public:
    void note(const EventPtr& event);
    void note(const Gap& gap);
    void forget(Incarnation who);

    // Whether the event is about a claim whose hold has moved on. Ask before noting an Exit.
    [[nodiscard]] bool outdated(const Event& event) const;
    // The algorithm holds from its last REPLY on, which may be a little before the node enters. This gives
    // the reason that fits what the reader sees.
    [[nodiscard]] event::Decide as_seen(Incarnation by, event::Decide decision) const;
    // When the hold that this entry begins or resumes was first seen.
    [[nodiscard]] WallTime since(const Event& entry) const;

    // Notes the event, and tells it so that a hold is left only once.
    std::string narrate(const EventPtr& event, const Group& group);

private:
    using ClaimId = std::pair<Incarnation, std::uint64_t>;  // with the number of its request
    using Claims = std::map<ClaimId, HoldName>;
    struct Hold {
        ClaimId latest;
        WallTime since;
    };

    Claims::iterator end(Claims::iterator claim);

    Claims claims_;
    std::map<HoldName, Hold> holds_;
};

}  // namespace raa::monitor
