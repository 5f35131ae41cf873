// Rules 20 and 21: a chosen list is stored and then adopted, and frames are sorted by their epochs.
#pragma once

#include "node/core/membership/group.hpp"

namespace raa {

class Adoption {
public:
    Adoption(Formation& formation, Group& group, Storage& storage)
        : formation_{formation}, group_{group}, storage_{storage} {}

    // False if the frame must not be handled, or not yet.
    [[nodiscard]] bool admit(const Frame& frame);

    void learn(const MemberList& chosen);  // it is ignored if it has no seat for us
    [[nodiscard]] bool storing() const { return next_.has_value(); }
    [[nodiscard]] bool due() const { return next_ && storage_.has(revision_); }
    // Returns the frames that came too early.
    std::vector<Frame> adopt(bool settled);

private:
    Formation& formation_;
    Group& group_;
    Storage& storage_;
    std::optional<MemberList> next_;
    Storage::Revision revision_{};
    std::deque<Frame> early_;
};

}  // namespace raa
