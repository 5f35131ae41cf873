#pragma once

#include <bitset>
#include <span>
#include <string_view>

#include "common/limits.hpp"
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

inline std::span<const Member> all_members(std::size_t group_size) {
    static constexpr auto members = [] {
        std::array<Member, limits::members> list{};
        for (std::size_t i = 0; i < list.size(); ++i) list.at(i) = static_cast<Member>(i);
        return list;
    }();
    return std::span{members}.first(group_size);
}

// FNV-1a. Unlike std::hash, it is the same on every host and in every release.
constexpr std::uint64_t digest(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

}  // namespace raa
