// Rules 23 and 24: an incarnation carries what it relies on over to the present list, and says when it has.
#pragma once

#include "node/core/services/eventcount/ownership_table.hpp"
#include "node/core/services/once/replica.hpp"

namespace raa {

class Settling {
public:
    Settling(Group& group, Storage& storage, OwnershipTable& ownership, const RecordReplica& records)
        : group_{group}, storage_{storage}, ownership_{ownership}, records_{records} {}

    void begin();  // for a new list, or a new incarnation
    void peer_added(Incarnation peer);
    void peer_left(Incarnation peer);
    void receive(Incarnation from, const ChangeMessage& message);
    void step();

    [[nodiscard]] bool settled() const { return settled_; }
    [[nodiscard]] bool has_tables() const;  // of every peer
    // Who keeps the next list from being proposed, this node too.
    [[nodiscard]] std::vector<Member> awaited() const;

private:
    void stop_storing();

    Group& group_;
    Storage& storage_;
    OwnershipTable& ownership_;
    const RecordReplica& records_;
    bool settled_ = true;
    bool storing_ = false;  // it will have settled once its state is on disk
    std::set<Incarnation> have_adopted_;
    std::set<Incarnation> have_settled_;
};

}  // namespace raa
