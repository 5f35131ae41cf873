// Rules 20 and 21: a chosen list is stored by every live member and then adopted, and frames are sorted by
// their epochs.
#pragma once

#include "node/core/membership/group.hpp"

namespace raa {

// CHOSEN tells a peer that `list` follows the list of `epoch`. The sender has either stored `list`, or is not
// a member in it.
PaxosMessage chosen_message(Epoch epoch, const MemberList& list);

class Adoption {
public:
    Adoption(Formation& formation, Group& group, Storage& storage)
        : formation_{formation}, group_{group}, storage_{storage} {}

    // False if the frame must not be handled, or not yet.
    [[nodiscard]] bool admit(const Frame& frame);

    // These ignore a list that has no seat for us.
    void learn(const MemberList& chosen);
    void learn_stored_by(Member member, const MemberList& chosen);
    void learn_in_use(const MemberList& chosen);  // some member has adopted it

    void peer_added(Incarnation peer);

    // A chosen list is known, and has yet to be adopted.
    [[nodiscard]] bool storing() const { return next_.has_value(); }
    [[nodiscard]] std::vector<Member> awaited()
        const;                       // who has yet to store the next list; perhaps this member
    [[nodiscard]] bool due() const;  // the next list may be adopted now
    // Returns the frames of later epochs that have waited for this.
    std::vector<Frame> adopt(bool settled);

private:
    struct Next {
        MemberList list;
        MemberSet stored_by;
        bool in_use{};
    };

    [[nodiscard]] bool stored_here() const {
        return next_ && next_->stored_by.contains(group_.self().member);
    }

    Formation& formation_;
    Group& group_;
    Storage& storage_;
    std::optional<Next> next_;
    std::deque<Frame> early_;
};

}  // namespace raa
