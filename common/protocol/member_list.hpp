// The list of members, which changes from epoch to epoch: docs/design/changing-members.md.
#pragma once

#include "common/protocol/group.hpp"

namespace raa {

struct Seat {
    Address address;
    Role role = Role::voter;
    Epoch added{};  // frames of an earlier epoch are from the seat's previous member
    Epoch since{};  // it has had this role

    [[nodiscard]] bool taken() const { return role != Role::removed; }
    [[nodiscard]] bool votes() const { return role == Role::voter || role == Role::leaving; }

    bool operator==(const Seat&) const = default;
    static void fields(auto& self, auto& field) {
        field("address", self.address);
        field("role", self.role);
        field("added", self.added);
        field("since", self.since);
    }
};

struct MemberList {
    Epoch epoch{};
    std::vector<Address> founders;
    std::uint64_t lineage{};     // drawn at the first change; groups that formed alike may since have parted
    std::vector<Seat> seats;     // by Member
    std::vector<Member> homes;   // for each founder, who has its share of the eventcounts now
    std::optional<Member> heir;  // of the member that is leaving

    // As a group forms, it numbers its members in the order of their addresses.
    static MemberList of(const Agreement& agreement) {
        MemberList list{.founders = agreement.members};
        for (const Address& address : agreement.members) {
            list.homes.push_back(static_cast<Member>(list.seats.size()));
            list.seats.push_back({address});
        }
        return list;
    }

    [[nodiscard]] bool changed() const { return epoch != Epoch{}; }
    [[nodiscard]] bool has_seat(Member id) const { return raw(id) < seats.size(); }
    [[nodiscard]] bool contains(Member id) const { return has_seat(id) && (*this)[id].taken(); }
    [[nodiscard]] const Seat& operator[](Member id) const { return seats.at(raw(id)); }
    Seat& operator[](Member id) { return seats.at(raw(id)); }

    [[nodiscard]] std::optional<Member> find(const Address& address) const {
        return find_if([&](const Seat& seat) { return seat.taken() && seat.address == address; });
    }
    [[nodiscard]] std::optional<Member> find(Role role) const {
        return find_if([&](const Seat& seat) { return seat.role == role; });
    }
    [[nodiscard]] bool has_removed(const Address& address) const {
        return !find(address) && std::ranges::count(seats, address, &Seat::address) != 0;
    }
    // Whoever had the seat in an earlier list has it still.
    [[nodiscard]] bool keeps(Member id, const MemberList& earlier) const {
        return contains(id) && (*this)[id].added == earlier[id].added &&
               (*this)[id].address == earlier[id].address;
    }

    // Of the members that have not been removed; sorted.
    [[nodiscard]] std::vector<Address> addresses() const {
        std::vector<Address> all;
        for (const Seat& seat : seats) {
            if (seat.taken()) all.push_back(seat.address);
        }
        std::ranges::sort(all);
        return all;
    }

    // Of one that has changed. No other is ever sent or stored.
    [[nodiscard]] bool well_formed() const {
        if (!changed() || seats.size() > limits::members) return false;
        const auto votes = [&](Member id) { return has_seat(id) && (*this)[id].votes(); };
        const std::vector<Address> all = addresses();
        return std::ranges::adjacent_find(all) == all.end() && !homes.empty() &&
               homes.size() == founders.size() && std::ranges::all_of(homes, votes) &&
               heir.has_value() == find(Role::leaving).has_value() &&
               (!heir || (has_seat(*heir) && (*this)[*heir].role == Role::voter));
    }

    bool operator==(const MemberList&) const = default;
    static void fields(auto& self, auto& field) {
        field("epoch", self.epoch);
        field("founders", self.founders);
        field("lineage", self.lineage);
        field("seats", self.seats);
        field("homes", self.homes);
        field("heir", self.heir);
    }

private:
    [[nodiscard]] std::optional<Member> find_if(const std::function<bool(const Seat&)>& wanted) const {
        const auto seat = std::ranges::find_if(seats, wanted);
        return seat == seats.end() ? std::nullopt : std::optional{static_cast<Member>(seat - seats.begin())};
    }
};

// Rule 25. Field order is its rank, and no two proposers share one.
struct Ballot {
    std::uint64_t number{};
    Incarnation by;

    auto operator<=>(const Ballot&) const = default;
    static void fields(auto& self, auto& field) {
        field("number", self.number);
        field("by", self.by);
    }
};

struct Proposal {
    Ballot ballot;
    MemberList list;

    static void fields(auto& self, auto& field) {
        field("ballot", self.ballot);
        field("list", self.list);
    }
};

}  // namespace raa
