// Rule 27: a member that is leaving is drained, and hands its eventcounts to its heir.
#pragma once

#include "node/core/locks/locks.hpp"
#include "node/core/services/eventcount/owner.hpp"

namespace raa {

class Departure {
public:
    Departure(Group& group, Storage& storage, Locks& locks, EventcountOwner& owner)
        : group_{group}, storage_{storage}, locks_{locks}, owner_{owner} {}

    void begin();  // for a new list, or a new incarnation
    void peer_added(Incarnation peer);
    void receive(Incarnation from, const ChangeMessage& message);
    bool step(bool has_tables);  // true if calls on eventcounts may go on again

    // The heir has stored the eventcounts, so the member was drained too.
    [[nodiscard]] bool inherited() const { return inherited_; }

private:
    void bequeath();
    void confirm_once_stored();
    void take_over();

    Group& group_;
    Storage& storage_;
    Locks& locks_;
    EventcountOwner& owner_;
    std::set<Incarnation> bequeathed_to_;
    bool freezing_ = false;
    bool frozen_on_disk_ = false;
    bool inherited_ = false;
    bool heir_ = false;
    bool awaits_tables_ = false;
};

}  // namespace raa
