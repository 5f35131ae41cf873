#include "node/core/membership/founding.hpp"

#include <fmt/format.h>

#include "common/invariant.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {

std::optional<Membership> Founding::receive(const Introduce& theirs) {
    if (introductions_.remember(theirs)) introductions_.hurry();
    if (theirs.list) return meet_member(theirs);
    meet_founder(theirs);
    return consider();
}

void Founding::meet_founder(const Introduce& theirs) {
    const auto& [settings, members] = theirs.agreement;
    if (settings != config_.settings) {
        return introductions_.complain(
            theirs, fmt::format("{} has {}, and this node has {}; start both with the same",
                                theirs.address.text(), differing_options(settings, config_.settings),
                                differing_options(config_.settings, settings)));
    }
    legacy_.merge(theirs.legacy);
    for (const Address& other : members) introductions_.hear_of(other);
    if (theirs.committed() && !committed_ && contains(members, config_.address))
        commit(theirs.agreement, true);  // rule F3

    const auto conflict = [&](const Address& who, const Agreement& agreement, const Address& other) {
        introductions_.complain(
            theirs, fmt::format("{} has committed to the members {}, and {} cannot agree; stop them all, "
                                "and start only the {} that belong",
                                who.text(), listed(agreement.members), other.text(), config_.settings.size));
    };
    if (theirs.committed() && committed_ != theirs.agreement) {
        conflict(theirs.address, theirs.agreement, config_.address);
    } else if (committed_ && !contains(committed_->members, theirs.address)) {
        conflict(config_.address, *committed_, theirs.address);
    }
}

// Rules F5 and F6.
std::optional<Membership> Founding::meet_member(const Introduce& theirs) {
    const Agreement& offer = theirs.agreement;
    const std::string obstacle = obstacle_to_joining(theirs);
    const bool abandoned = theirs.has_changed_list() && theirs.list->lineage == legacy_.abandoned;
    if (abandoned || (config_.new_group && (!obstacle.empty() || !is_asked_for(*theirs.list)))) {
        introductions_.complain(
            theirs,
            fmt::format("{} still runs the old group; stop it, and start it with --new-group and the "
                        "new list if it is to be a member; if it has those, empty its state directory",
                        theirs.address.text()));
        return std::nullopt;
    }
    if (!obstacle.empty()) {
        io_.out.refused.emplace(ExitCode::settings, obstacle);
        return std::nullopt;
    }
    legacy_.merge(theirs.legacy);
    if (!left_ || (left_ == offer && !config_.stored->list)) return membership(offer, *theirs.list);

    // The sender may be a host that was replaced long ago, or a founder that has missed every change, and the
    // others may still be running in the group that we leave. So every member must say the same.
    for (const Address& member : offer.members) introductions_.hear_of(member);
    if (!committed_ && (lists_exactly(config_, offer.members) || all_say(offer, true))) commit(offer, false);
    return consider();
}

// Empty if there is none. Once the members have changed, our -n no longer matters.
std::string Founding::obstacle_to_joining(const Introduce& member) const {
    const Settings& theirs = member.agreement.settings;
    const Settings ours =
        member.has_changed_list() ? config_.settings.with_size(theirs.size) : config_.settings;
    if (theirs != ours) {
        return fmt::format("the group at {0} runs with {1}, and this node with {2}; start it with {1}",
                           member.address.text(), differing_options(theirs, ours),
                           differing_options(ours, theirs));
    }
    const bool has_seat =
        member.list->find(config_.address) && (!committed_ || committed_ == member.agreement);
    return has_seat ? std::string{} : has_no_seat(config_.address, member);
}

// Rule F6: whether a group that has formed can be the one that --new-group asks for. The option may have been
// left in the options since that group was founded, and the rest may or may not have been brought up to date.
bool Founding::is_asked_for(const MemberList& list) const {
    if (list.changed() && left_) return false;
    const auto described_by_options = [&](const std::vector<Address>& members) {
        return members.size() == config_.settings.size &&
               std::ranges::all_of(config_.peers,
                                   [&](const Address& peer) { return contains(members, peer); });
    };
    return committed_ || described_by_options(list.founders) || described_by_options(list.addresses());
}

// Rules F3 and F4.
std::optional<Membership> Founding::consider() {
    if (!committed_) {
        const Agreement heard{config_.settings, introductions_.candidates()};
        if (heard.members.size() != config_.settings.size || !all_say(heard, false)) return std::nullopt;
        commit(heard, true);
    }
    // We go on asking them all, however long one is silent.
    for (const Address& member : committed_->members) introductions_.hear_of(member);
    if (!all_say(*committed_, true)) return std::nullopt;
    return membership(*committed_, MemberList::of(*committed_));
}

// A member of a group that has changed has the founders' agreement too, but is not forming that group.
bool Founding::all_say(const Agreement& agreement, bool committed) const {
    return std::ranges::all_of(agreement.members, [&](const Address& member) {
        const Introduce* said = introductions_.said_by(member);
        if (said == nullptr) return member == config_.address;
        return said->agreement == agreement && !said->has_changed_list() && (said->committed() || !committed);
    });
}

void Founding::commit(const Agreement& agreement, bool as_founder) {
    // Two groups could otherwise each count this process among those that have committed to it.
    RAA_INVARIANT(!committed_, "a process commits for a second time, to {}", listed(agreement.members));
    committed_ = agreement;
    founder_ = as_founder;
    introductions_.hurry();
}

Membership Founding::membership(const Agreement& agreement, MemberList list) const {
    return {.agreement = agreement,
            .list = std::move(list),
            .legacy = legacy_,
            .founded = founder_,
            .re_formed = config_.new_group && committed_};
}

Introduce Founding::introduction() const {
    if (committed_) return {Standing::committed, *committed_, std::nullopt, legacy_};
    return {Standing::searching, {config_.settings, introductions_.candidates()}, std::nullopt, legacy_};
}

bool Founding::crowded() const {
    return !committed_ && introductions_.candidates().size() > config_.settings.size;
}

std::string Founding::progress() const {
    const std::vector<Address> present = introductions_.candidates();
    const std::size_t seats = config_.settings.size;
    if (crowded()) {
        return fmt::format(
            "{0} nodes for {1} seats: {2}; stop those that do not belong, or start all with -n {0}",
            present.size(), seats, listed(present));
    }
    if (present.size() >= seats) return fmt::format("waiting for {} to agree on the group", listed(present));
    std::vector<std::string> awaited;
    for (const Address& contact : introductions_.unanswered()) awaited.push_back(contact.text());
    if (present.size() + awaited.size() < seats) {
        const std::size_t unknown = seats - present.size() - awaited.size();
        awaited.push_back(fmt::format("{} more node{}", unknown, unknown == 1 ? "" : "s"));
    }
    return fmt::format("waiting for {} ({} of {} members found){}", listed(awaited), present.size(), seats,
                       introductions_.contacts().empty()
                           ? "; no peer is listed here, so another node must list this one"
                           : "");
}

}  // namespace raa
