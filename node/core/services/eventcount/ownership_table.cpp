#include "node/core/services/eventcount/ownership_table.hpp"

#include "common/text/text.hpp"

namespace raa {

void OwnershipTable::load() {
    if (!group_.formation().restored()) {
        // This process starts with no table. Half of the other voters stored each ownership record, so more
        // than half of them are enough to ask. After --new-group only the owner is sure to have it: ask all.
        const bool reformed =
            group_.formation().re_formed() || group_.formation().old_lease() > Duration::zero();
        const std::size_t others = other_voters();
        const auto needed = static_cast<std::uint8_t>(reformed ? others : others / 2 + 1);
        storage_.edit().hellos_needed = others > 0 ? std::optional{needed} : std::nullopt;
    }
    for (const StoredEventcount& stored : storage_.draft().eventcounts) {
        std::optional<Member>& owner = owners_[stored.name];
        if (stored.value) {
            owner = share_of(group_.self().member);
        } else if (stored.owner) {
            owner = share_of(group_.members().list().find(*stored.owner));
        }
    }
}

// An heir may have several shares. They only ever move together, so any of them will do.
std::optional<Member> OwnershipTable::share_of(std::optional<Member> owner) const {
    const std::vector<Member>& homes = group_.members().list().homes;
    const auto home = std::ranges::find_if(homes, [&](Member id) { return id == owner; });
    return home == homes.end() ? std::nullopt : std::optional{static_cast<Member>(home - homes.begin())};
}

std::size_t OwnershipTable::other_voters() const {
    MemberSet others = group_.members().voters();
    others.erase(group_.self().member);
    return others.size();
}

void OwnershipTable::learn(const std::string& name, Member owner) {
    if (const std::optional<Member> share = share_of(owner)) learn({name, share});
}

void OwnershipTable::learn(const Ownership& record) {
    const std::vector<Member>& homes = group_.members().list().homes;
    if (!is_name(record.name) || (record.owner && raw(*record.owner) >= homes.size())) return;
    // The table must fit a HELLO, whatever peers send. A record that is left out is not NOTED either, so no
    // value is confirmed that could later read 0.
    const bool ours = record.owner && homes[raw(*record.owner)] == group_.self().member;
    if (!has(record.name) && size() >= limits::eventcounts_at_worst && !ours) return;
    const auto [entry, added] = owners_.try_emplace(record.name, record.owner);
    if (!added && (entry->second || !record.owner)) return;
    entry->second = record.owner;
    storage_.edit();
}

void OwnershipTable::learn(Member from, const PeerHello& hello) {
    for (const Ownership& record : hello.ownership) learn(record);
    if (from != group_.self().member) told_by_.insert(from);
    // A voter that still waits for everybody after --new-group may lack a record, so we must wait as it does.
    const std::optional<std::uint8_t> needed = storage_.draft().hellos_needed;
    if (needed && hello.hellos_needed > needed && group_.members().voters().contains(from))
        storage_.edit().hellos_needed = hello.hellos_needed;
    count_hellos();
}

void OwnershipTable::add_to_hello(PeerHello& hello) const {
    hello.ownership = all();
    hello.hellos_needed = storage_.draft().hellos_needed;
}

// The group may have grown or shrunk since `hellos_needed` was set, so the present voters bound it.
void OwnershipTable::count_hellos() {
    const std::optional<std::uint8_t> needed = storage_.draft().hellos_needed;
    if (!needed) return;
    MemberSet voters = told_by_;
    voters.keep_only(group_.members().voters());
    const std::size_t others = other_voters();
    if (voters.size() >= std::min(others, std::max<std::size_t>(*needed, others / 2 + 1)))
        storage_.edit().hellos_needed.reset();
}

Member OwnershipTable::hashed_share(const std::string& name) const {
    return static_cast<Member>(digest(name) % group_.members().list().homes.size());
}

Ownership OwnershipTable::record_of(const std::string& name) const {
    const auto found = owners_.find(name);
    return {name, found == owners_.end() ? std::nullopt : found->second};
}

Member OwnershipTable::owner(const Ownership& record) const {
    const std::vector<Member>& homes = group_.members().list().homes;
    const bool names_share = record.owner && raw(*record.owner) < homes.size();
    return homes[raw(names_share ? *record.owner : hashed_share(record.name))];
}

std::vector<std::string> OwnershipTable::names_of(Member member) const {
    std::vector<std::string> names;
    for (const auto& [name, share] : owners_) {
        if (share && owner(name) == member) names.push_back(name);
    }
    return names;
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
    return group_.members().is_majority(met);
}

}  // namespace raa
