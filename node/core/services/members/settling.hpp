// Rules 23 and 24: an incarnation carries what it relies on over to the present list, and says when it has.
#pragma once

#include <set>

#include "node/core/services/service.hpp"

namespace raa {

class Settling {
public:
    explicit Settling(Core& core) : core_{core} {}

    void begin();  // for a new list, or a new incarnation
    void peer_added(Incarnation peer);
    void peer_left(Incarnation peer);
    void receive(Incarnation from, const ChangeMessage& message);
    bool step();  // false if it had no news for the services

    [[nodiscard]] bool settled() const { return settled_; }
    // Who has yet to settle, and so keeps the next list from being proposed; perhaps this member.
    [[nodiscard]] std::vector<Member> awaited() const;

private:
    void store_and_settle();
    void stop_storing();

    Core& core_;
    Group& group_ = core_.group;
    Storage& storage_ = core_.storage;
    bool said_adopted_ = false;
    bool peers_adopted_ = false;  // the services have been told so
    bool settled_ = true;
    bool storing_ = false;  // it will have settled once its state is on disk
    std::set<Incarnation> have_adopted_;
    std::set<Incarnation> have_settled_;
};

}  // namespace raa
