#include "node/core/services/members/members_service.hpp"

#include <fmt/format.h>

#include "node/core/membership/wording.hpp"

namespace raa {

bool MembersService::admit(const Frame& frame) {
    if (!adoption_.admit(frame)) return false;
    if (const auto* pong = std::get_if<Pong>(&frame.body)) acceptor_.receive(frame.sender, *pong);
    return true;
}

void MembersService::on_message(Incarnation from, const ChangeMessage& message) {
    message.verb == ChangeVerb::drained ? departure_.receive(from, message)
                                        : settling_.receive(from, message);
}

bool MembersService::may_follow(const Proposal& proposal) const {
    const MemberList& present = group_.members().list();
    return proposal.list.well_formed() && proposal.list.epoch == next(present.epoch) &&
           proposal.list.founders == present.founders;
}

void MembersService::on_message(Incarnation from, const PaxosMessage& message) {
    const bool needs_list = message.verb == PaxosVerb::accept || message.verb == PaxosVerb::chosen;
    if (message.epoch != group_.members().epoch() ||
        (message.proposal ? !may_follow(*message.proposal) : needs_list))
        return;
    if (message.verb == PaxosVerb::prepare || message.verb == PaxosVerb::accept)
        return acceptor_.receive(from, message);
    if (message.verb == PaxosVerb::chosen)
        return adoption_.learn_stored_by(from.member, message.proposal->list);
    const std::optional<MemberList> chosen = proposer_.receive(from, message);
    if (!chosen) return;
    if (chosen->contains(group_.self().member)) return adoption_.learn(*chosen);
    // A proposer that has removed itself has nothing to store first.
    group_.tell_peers(chosen_message(message.epoch, *chosen));
}

void MembersService::begin() {
    departure_.begin();
    settling_.begin();
    acceptor_.begin();
    proposer_.abandon();
}

void MembersService::peer_added(Incarnation peer) {
    adoption_.peer_added(peer);
    settling_.peer_added(peer);
    departure_.peer_added(peer);
    proposer_.abandon();
}

void MembersService::peer_left(Incarnation peer) {
    settling_.peer_left(peer);
    proposer_.abandon();
}

bool MembersService::react() {
    if (const std::optional<MemberList> later = formation_.take_later_list()) {
        later->keeps(group_.self().member, group_.members().list()) ? adoption_.learn_in_use(*later)
                                                                    : removed_by(*later);
    }
    acceptor_.step();
    departure_.step();
    return settling_.step();
}

std::optional<std::vector<Frame>> MembersService::adopt_next() {
    if (!adoption_.due()) return std::nullopt;
    return adoption_.adopt(settling_.settled());
}

void MembersService::removed_by(const MemberList& list) {
    if (removal_) return;
    const Address& own = group_.members().address(group_.self().member);
    const std::vector<Address> members = list.addresses();
    const std::string fact =
        fmt::format("{}, whose members are now {}", call::removal_notice, listed(members));
    storage_.edit().removed = true;
    removal_ = {fact};
    storage_.when_stored(this, [this] { removal_->stored = true; });
    if (group_.members().list()[group_.self().member].role == Role::leaving && group_.joined()) {
        io_.info(fact);
    } else {
        removal_->failure.emplace(
            ExitCode::settings, fmt::format("{}; keep it stopped, or empty its state directory and, {}", fact,
                                            how_to_add(own, members.front())));
    }
    commands_.removed_by(list);
}

}  // namespace raa
