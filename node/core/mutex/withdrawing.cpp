// Rule 40.
#include "node/core/mutex/staying_up.hpp"

namespace raa::mutex {

void StayingUp::withdraw(const Seal& seal, Token token) {
    if (!withdrawn_.emplace(seal, token).second) return;
    withdrawn_in_order_.push_back(seal);
    for (const LockRequest& request : notes_.with_seal(seal)) {
        if (request.stamp.by == host_.self()) {
            give_up(request.lock);  // rule 42 has ended the others, so this one is retained
        } else if (set_aside(request)) {
            answer_again(request);
        }
    }
    if (withdrawn_.size() <= limits::remembered_withdrawals) return;
    withdrawn_.erase(withdrawn_in_order_.front());  // forgetting is always safe
    withdrawn_in_order_.pop_front();
}

bool StayingUp::is_withdrawn(std::uint64_t seal_id) const {
    const auto found = withdrawn_.lower_bound(Seal::first_with_id(seal_id));
    return found != withdrawn_.end() && found->first.id() == seal_id;
}

// A withdrawal takes another path than its requests, and may come first.
void StayingUp::note(const LockRequest& theirs) {
    notes_.note(theirs);
    if (theirs.seal && withdrawn_.contains(*theirs.seal)) set_aside(theirs);
}

// True if our lists change.
bool StayingUp::set_aside(const LockRequest& theirs) {
    host_.sets_aside(theirs, std::exchange(withdrawn_.at(*theirs.seal), std::nullopt));
    if (obstructed_.contains(theirs.lock)) cleared_.insert(theirs.lock);
    return notes_.set_aside(theirs);
}

// A third node may have had only our word for the withdrawn request, so it needs a list without it.
void StayingUp::answer_again(const LockRequest& withdrawn) {
    std::vector<LockRequest> told;
    notes_.for_each_conflict(withdrawn, [&](const LockRequest& theirs) {
        if (theirs.stamp.by != host_.self() && theirs.stamp.by != withdrawn.stamp.by) told.push_back(theirs);
    });
    for (const LockRequest& theirs : told) answer(theirs);
}

}  // namespace raa::mutex
