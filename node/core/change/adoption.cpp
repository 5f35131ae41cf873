#include "node/core/change/adoption.hpp"

namespace raa {
namespace {

// They would be sent again, but only after every lock had waited for that.
constexpr std::size_t most_early_frames = 256;

}  // namespace

bool Adoption::admit(const Frame& frame) {
    const Members& members = group_.members();
    const Epoch theirs = frame.epoch.value_or(Epoch{});
    const Ping* ping = std::get_if<Ping>(&frame.body);
    if (theirs > members.epoch()) {
        if (ping != nullptr && !storing()) formation_.ask(ping->address);
        if (early_.size() == most_early_frames) early_.pop_front();
        early_.push_back(frame);
        return false;
    }
    // An unanswered PING must not count as a sign of life, or a node that cannot follow is never dropped.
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
    if (chosen.epoch <= (next_ ? next_->epoch : present.epoch) ||
        !chosen.keeps(group_.self().member, present))
        return;
    next_ = storage_.edit().list = chosen;
    revision_ = storage_.revision();
}

std::vector<Frame> Adoption::adopt(bool settled) {
    const MemberList list = *std::exchange(next_, std::nullopt);
    formation_.adopt(list);
    group_.adopt(list, settled);
    std::deque<Frame> early = std::exchange(early_, {});
    return {std::move_iterator{early.begin()}, std::move_iterator{early.end()}};
}

}  // namespace raa
