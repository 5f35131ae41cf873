// Rule 27: a member that is leaving is drained, and then its services hand over what it keeps.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class Departure {
public:
    explicit Departure(Core& core) : core_{core} {}

    void begin();  // for a new list, or a new incarnation
    void peer_added(Incarnation peer);
    void receive(Incarnation from, const ChangeMessage& message);
    void step();

    // The member that is leaving, which may be this one, has no holds left.
    [[nodiscard]] bool drained() const { return drained_; }
    [[nodiscard]] bool handed_over() const {
        return std::ranges::all_of(core_.services, &Service::has_handed_over);
    }

private:
    Core& core_;
    Group& group_ = core_.group;
    Locks& locks_ = core_.locks;
    bool drained_ = false;
};

}  // namespace raa
