// What a node says of its group's formation, in its log and in status.
#include <fmt/format.h>

#include "common/text/text.hpp"
#include "node/core/membership/formation.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

Fingerprints clipped(Fingerprints said) {
    for (auto* text : {&said.secret, &said.also_secret}) {
        if (*text) *text = clip(**text, limits::name_bytes);
    }
    return said;
}

}  // namespace

bool Formation::answers_to(const Address& address) const {
    return address == config_.address || std::ranges::count(aliases_, address) != 0 ||
           std::ranges::any_of(heard_, [&](const auto& entry) {
               return entry.first == address || std::ranges::count(entry.second.said.aliases, address) != 0;
           });
}

std::string Formation::progress() const {
    if (config_.join) {
        const bool found =
            std::ranges::any_of(heard_, [](const auto& entry) { return entry.second.said.formed; });
        return found ? fmt::format("waiting to be added; on a member, run: raa member add {}",
                                   config_.address.text())
                     : fmt::format("waiting for an answer from the group of {}, which must have formed",
                                   listed(config_.peers));
    }
    const std::vector<Address> present = candidates();
    const std::size_t seats = config_.settings.size;
    if (!committed_ && present.size() > seats) {
        return fmt::format(
            "{0} nodes for {1} seats: {2}; stop those that do not belong, or start all with -n {0}",
            present.size(), seats, listed(present));
    }
    std::vector<std::string> awaited;
    for (const Address& contact : contacts()) {
        if (!answers_to(contact)) awaited.push_back(contact.text());
    }
    if (present.size() + awaited.size() < seats) {
        const std::size_t unknown = seats - present.size() - awaited.size();
        awaited.push_back(fmt::format("{} more node{}", unknown, unknown == 1 ? "" : "s"));
    }
    if (present.size() >= seats) return fmt::format("waiting for {} to agree on the group", listed(present));
    return fmt::format(
        "waiting for {} ({} of {} members found){}", listed(awaited), present.size(), seats,
        contacts().empty() ? "; no peer is listed here, so another node must list this one" : "");
}

std::string Formation::name_at(const Address& address) const {
    if (address == config_.address) return config_.name;
    const auto found = heard_.find(address);
    return found == heard_.end() ? address.text() : clip(found->second.said.name, limits::name_bytes);
}

std::vector<MemberView> Formation::members() const {
    std::vector<Address> addresses = formed_ ? std::vector<Address>{} : candidates();
    for (const Seat& seat : list_.seats) addresses.push_back(seat.address);
    for (const Address& contact : formed_ ? std::set<Address>{} : contacts()) {
        if (!answers_to(contact)) addresses.push_back(contact);
    }
    std::vector<MemberView> views;
    for (const Address& address : addresses) {
        MemberView& view = views.emplace_back(MemberView{address, name_at(address)});
        const auto found = heard_.find(address);
        if (address == config_.address) view.version = config_.version;
        if (found != heard_.end()) view.version = clip(found->second.said.version, limits::name_bytes);
        if (address == config_.address) view.fingerprints = config_.fingerprints;
        if (found != heard_.end()) view.fingerprints = clipped(found->second.said.fingerprints);
        const Role role = formed_ ? list_.seats[views.size() - 1].role : Role::voter;
        if (role != Role::voter) view.role = role;
        view.up = !view.removed() && (address == config_.address || found != heard_.end());
    }
    return views;
}

}  // namespace raa
