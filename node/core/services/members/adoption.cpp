#include "node/core/services/members/adoption.hpp"

#include "common/invariant.hpp"

namespace raa {
namespace {

// Frames of a later epoch are kept until this node adopts their list. If they were dropped, every lock would
// wait for them to be sent again.
constexpr std::size_t most_early_frames = 256;

}  // namespace

PaxosMessage chosen_message(Epoch epoch, const MemberList& list) {
    return {PaxosVerb::chosen, epoch, {}, Proposal{{}, list}};
}

bool Adoption::admit(const Frame& frame) {
    const Members& members = group_.members();
    const Epoch theirs = frame.epoch;
    const Ping* ping = std::get_if<Ping>(&frame.body);
    if (theirs > members.epoch()) {
        if (ping != nullptr && !storing()) formation_.ask(ping->address);
        if (next_ && frame.lineage == next_->list.lineage) next_->in_use = true;
        if (early_.size() == most_early_frames) early_.pop_front();
        early_.push_back(frame);
        return false;
    }
    // A PING of an earlier epoch is not answered, and is no sign of life. If it were, a node that cannot
    // follow the list would never be dropped.
    if (theirs < members.epoch() && ping != nullptr) {
        formation_.tell(ping->address);
        return false;
    }
    if (!group_.mailer().is_ours(frame)) return false;
    if (std::holds_alternative<Pong>(frame.body) && theirs < members.epoch()) return false;
    return members.contains(frame.sender) || std::holds_alternative<Bye>(frame.body);
}

void Adoption::learn(const MemberList& chosen) {
    const MemberList& present = group_.members().list();
    if (chosen.epoch <= (next_ ? next_->list.epoch : present.epoch) ||
        !chosen.keeps(group_.self().member, present))
        return;
    storage_.edit().list = chosen;
    next_ = {chosen};
    storage_.cancel_actions(this);  // of an earlier list that this one replaces
    storage_.when_stored(this, [this] {
        next_->stored_by.insert(group_.self().member);
        for (const Incarnation peer : group_.view().peers()) peer_added(peer);
    });
}

void Adoption::learn_stored_by(Member member, const MemberList& chosen) {
    learn(chosen);
    if (next_ && next_->list.epoch == chosen.epoch && member != group_.self().member)
        next_->stored_by.insert(member);
}

void Adoption::learn_in_use(const MemberList& chosen) {
    learn(chosen);
    if (next_) next_->in_use = true;
}

void Adoption::peer_added(Incarnation peer) {
    if (stored_here() && !next_->in_use)
        group_.transport().send(peer, chosen_message(group_.members().epoch(), next_->list));
}

// Members of different epochs renew none of each other's leases. So whoever adopted a list while another was
// still writing it would put that member's lease at risk, or its own.
std::vector<Member> Adoption::awaited() const {
    const MemberSet leased = group_.members_in_view();
    std::vector<Member> members;
    for (const Member id : group_.members().ids()) {
        if (next_->stored_by.contains(id) || !leased.contains(id) || !group_.detector().up(id) ||
            !next_->list.contains(id))
            continue;
        // A leaving member whose disk has failed is not awaited, or it could never be removed.
        const bool given_up = next_->list[id].role == Role::leaving && group_.detector().disk_fault(id);
        if (!given_up) members.push_back(id);
    }
    return members;
}

bool Adoption::due() const {
    return stored_here() && (next_->in_use || awaited().empty());
}

std::vector<Frame> Adoption::adopt(bool settled) {
    // Rule 20. After a restart, this node would otherwise count in majorities of a list that it had left.
    RAA_INVARIANT(stored_here(), "the list after epoch {} is adopted before it is stored",
                  raw(group_.members().epoch()));
    const MemberList list = std::exchange(next_, std::nullopt)->list;
    formation_.adopt(list);
    group_.adopt(list, settled);
    std::deque<Frame> early = std::exchange(early_, {});
    return {std::move_iterator{early.begin()}, std::move_iterator{early.end()}};
}

}  // namespace raa
