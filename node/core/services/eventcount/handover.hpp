// What a change of members means for eventcounts (rules 23 and 27 of docs/design/changing-members.md).
//
// On every new list, the members exchange their ownership tables. A member that is leaving sends its values
// and receipts, its bequest, to its heir. The heir stores the bequest, and counts on from it once the member
// is removed.
#pragma once

#include <set>

#include "node/core/services/eventcount/owner.hpp"

namespace raa {

class EventcountHandover {
public:
    EventcountHandover(Group& group, Storage& storage, OwnershipTable& ownership, EventcountOwner& owner)
        : group_{group}, storage_{storage}, ownership_{ownership}, owner_{owner} {}

    void begin();  // for a new list, or a new incarnation
    void peer_added(Incarnation peer);
    void receive(Incarnation from, const HandoverMessage& message);
    void bequeath();  // this member is leaving, and its holds have ended

    // The heir has stored the bequest of the member that is leaving.
    [[nodiscard]] bool inherited() const { return inherited_; }

private:
    // How far a leaving member is in making its values final.
    enum class Freeze : std::uint8_t { not_begun, storing, stored };

    void store_bequest(Incarnation from, const Bequest& bequest);
    void confirm_once_stored();
    void take_over();

    Group& group_;
    Storage& storage_;
    OwnershipTable& ownership_;
    EventcountOwner& owner_;
    Freeze freeze_{};
    std::set<Incarnation> bequeathed_to_;
    bool is_heir_ = false;
    bool inherited_ = false;
};

}  // namespace raa
