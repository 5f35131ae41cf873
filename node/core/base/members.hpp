#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "common/limits.hpp"
#include "common/protocol/address.hpp"
#include "common/types.hpp"

namespace raa {

// A majority counts distinct members, however often each has answered.
class MemberSet {
public:
    void insert(Member member) { bits_.set(raw(member)); }
    void erase(Member member) { bits_.reset(raw(member)); }
    [[nodiscard]] bool contains(Member member) const { return bits_.test(raw(member)); }
    [[nodiscard]] bool empty() const { return bits_.none(); }
    [[nodiscard]] bool is_majority_of(std::size_t group_size) const { return 2 * bits_.count() > group_size; }

private:
    std::bitset<limits::members> bits_;
};

// The members by id. Nothing else relates an id to an address, or assumes which ids there are.
class Members {
public:
    Members() = default;
    // As a group forms, it numbers its members in the order of their addresses.
    explicit Members(const std::vector<Address>& founders) {
        for (const Address& address : founders) {
            ids_.push_back(static_cast<Member>(ids_.size()));
            addresses_.emplace(ids_.back(), address);
        }
    }

    [[nodiscard]] const std::vector<Member>& ids() const { return ids_; }
    [[nodiscard]] std::size_t size() const { return ids_.size(); }
    [[nodiscard]] bool contains(Member id) const { return addresses_.contains(id); }
    [[nodiscard]] const Address& address(Member id) const { return addresses_.at(id); }
    [[nodiscard]] std::optional<Member> find(const Address& address) const {
        for (const auto& [id, at] : addresses_) {
            if (at == address) return id;
        }
        return std::nullopt;
    }

private:
    std::vector<Member> ids_;
    std::map<Member, Address> addresses_;
};

// FNV-1a. Unlike std::hash, it is the same on every host and in every release.
constexpr std::uint64_t digest(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

}  // namespace raa
