#include "node/core/eventcount/ownership_table.hpp"

#include "common/text/text.hpp"

namespace raa {

void OwnershipTable::load() {
    const Members& members = group_.members();
    const bool remembers = config_.stored && config_.stored->agreement == group_.formation().agreement();
    if (!remembers) {
        // At least N/2 others noted each ownership record. In a re-formed group, only its owner is sure to
        // have it.
        const bool reformed =
            group_.formation().re_formed() || group_.formation().old_lease() > Duration::zero();
        const std::size_t others = members.size() - 1;
        const auto needed = static_cast<std::uint8_t>(reformed ? others : others / 2 + 1);
        storage_.edit().hellos_needed = others > 0 ? std::optional{needed} : std::nullopt;
    }
    for (const StoredEventcount& stored : storage_.draft().eventcounts) {
        std::optional<Member>& owner = owners_[stored.name];
        if (stored.value) {
            owner = group_.self().member;
        } else if (stored.owner) {
            owner = members.find(*stored.owner);
        }
    }
}

void OwnershipTable::learn(const Ownership& record) {
    if (!is_name(record.name) || (record.owner && !group_.members().contains(*record.owner))) return;
    // Owners of release 1.0 can pass the limit together. This many still fit a HELLO and a state file. A
    // record that is left out is not noted either, so no value is confirmed that could later read 0.
    if (!has(record.name) && size() >= 8 * limits::eventcounts && record.owner != group_.self().member)
        return;
    const auto [entry, added] = owners_.try_emplace(record.name, record.owner);
    if (!added && (entry->second || !record.owner)) return;
    entry->second = record.owner;
    storage_.edit();
}

void OwnershipTable::learn(Member from, const PeerHello& hello) {
    for (const Ownership& record : hello.ownership) learn(record);
    if (from != group_.self().member) told_by_.insert(from);
    const std::optional<std::uint8_t> needed = storage_.draft().hellos_needed;
    if (needed && told_by_.size() >= *needed) storage_.edit().hellos_needed.reset();
}

Member OwnershipTable::owner(const std::string& name) const {
    const auto found = owners_.find(name);
    if (found != owners_.end() && found->second) return *found->second;
    return group_.members().ids()[digest(name) % group_.members().size()];
}

std::vector<Ownership> OwnershipTable::all() const {
    std::vector<Ownership> ownership;
    ownership.reserve(owners_.size());
    for (const auto& [name, owner] : owners_) ownership.push_back({name, owner});
    return ownership;
}

bool OwnershipTable::complete() const {
    if (!group_.joined()) return false;
    MemberSet met;
    met.insert(group_.self().member);
    for (const Incarnation peer : group_.view().peers()) met.insert(peer.member);
    return met.is_majority_of(group_.members().size());
}

}  // namespace raa
