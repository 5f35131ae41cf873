#pragma once

#include <bitset>
#include <vector>

#include "common/protocol/member_list.hpp"
#include "common/text/text.hpp"

namespace raa {

// A majority counts distinct members, however often each has answered.
class MemberSet {
public:
    void insert(Member member) { bits_.set(raw(member)); }
    void erase(Member member) { bits_.reset(raw(member)); }
    void keep_only(const MemberSet& others) { bits_ &= others.bits_; }
    [[nodiscard]] bool contains(Member member) const { return bits_.test(raw(member)); }
    [[nodiscard]] bool empty() const { return bits_.none(); }
    [[nodiscard]] std::size_t size() const { return bits_.count(); }

private:
    std::bitset<limits::members> bits_;
};

// The list that a node works by. Nothing else says what a majority is, or assumes which ids there are.
class Members {
public:
    Members() = default;
    explicit Members(MemberList list) : list_{std::move(list)} {
        for (std::size_t seat = 0; seat < list_.seats.size(); ++seat) {
            const auto id = static_cast<Member>(seat);
            if (list_[id].taken()) ids_.push_back(id);
            if (list_[id].votes()) voters_.insert(id);
        }
    }

    [[nodiscard]] const MemberList& list() const { return list_; }
    [[nodiscard]] Epoch epoch() const { return list_.epoch; }
    [[nodiscard]] const std::vector<Member>& ids() const { return ids_; }  // but for the removed
    [[nodiscard]] bool large() const { return ids_.size() >= 8; }          // so it uses light rounds
    [[nodiscard]] bool contains(Member id) const { return list_.contains(id); }
    [[nodiscard]] const Address& address(Member id) const { return list_[id].address; }
    // Among `ids`. People are shown members by that, with no gaps.
    [[nodiscard]] Member place(Member id) const {
        return static_cast<Member>(std::ranges::find(ids_, id) - ids_.begin());
    }

    [[nodiscard]] const MemberSet& voters() const { return voters_; }
    [[nodiscard]] bool is_majority(MemberSet some) const {
        some.keep_only(voters_);
        return 2 * some.size() > voters_.size();
    }
    // Rule 22: of this list, or of one that has a voter more or less.
    [[nodiscard]] bool may_be_majority(const MemberSet& some) const {
        return list_.changed() ? 2 * some.size() >= voters_.size() : is_majority(some);
    }

private:
    MemberList list_;
    std::vector<Member> ids_;
    MemberSet voters_;
};

}  // namespace raa
