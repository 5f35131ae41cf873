// Lamport, "Paxos Made Simple" (2001), section 2.2: the acceptor, for one decree in each epoch (rule 25).
//
// The paper assumes stable storage. A process that starts without it is forgetful (rule 26).
#pragma once

#include "node/core/membership/group.hpp"

namespace raa {

class Acceptor {
public:
    Acceptor(Group& group, Storage& storage) : group_{group}, storage_{storage} {}

    void begin();  // for a new list, or a new incarnation
    void receive(Incarnation proposer, const PaxosMessage& message);
    void receive(Member witness, const Pong& pong);
    void step();  // ends this member's forgetfulness, once that is safe

    // Some voter has made a promise in this epoch, so a change may have been interrupted.
    [[nodiscard]] bool heard_of_promise() const { return heard_of_promise_ || storage_.draft().promise; }

private:
    [[nodiscard]] bool forgetful() const { return storage_.draft().forgetful.has_value(); }

    Group& group_;
    Storage& storage_;
    bool heard_of_promise_ = false;
    // The voters whose PONGs have yet to show that they have made no promise in this epoch.
    MemberSet may_have_promised_;
    // The same voters, and also those that show no promise but are forgetful themselves.
    MemberSet may_have_forgotten_;
};

}  // namespace raa
