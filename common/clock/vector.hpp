// Vector clocks (Fidge 1988, Mattern 1989), keyed by incarnation so that a restart reuses no number.
//
// A node's vector has an entry for itself and for each incarnation in its view, and no other. That bounds
// it, and lets a missing entry say "dropped, or never met".
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/types.hpp"

namespace raa {

class VectorClock {
public:
    struct Entry {
        Incarnation of;
        std::uint64_t seq{};  // its latest event in the causal past
        bool operator==(const Entry&) const = default;
    };

    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

    [[nodiscard]] bool contains(Incarnation who) const { return find(who) != nullptr; }

    // 0 without an entry.
    [[nodiscard]] std::uint64_t at(Incarnation who) const {
        const Entry* entry = find(who);
        return entry == nullptr ? 0 : entry->seq;
    }

    void reserve(std::size_t entries) { entries_.reserve(entries); }

    void set(Incarnation who, std::uint64_t seq) {
        if (entries_.empty() || entries_.back().of < who) return entries_.push_back({who, seq});
        const auto place = std::ranges::lower_bound(entries_, who, {}, &Entry::of);
        if (place != entries_.end() && place->of == who) {
            place->seq = seq;
        } else {
            entries_.insert(place, {who, seq});
        }
    }

    void erase(Incarnation who) {
        std::erase_if(entries_, [&](const Entry& entry) { return entry.of == who; });
    }

    // Raises the entries that this vector has, and adds none.
    void observe(const VectorClock& other) {
        auto theirs = other.entries_.begin();
        for (Entry& entry : entries_) {
            while (theirs != other.entries_.end() && theirs->of < entry.of) ++theirs;
            if (theirs != other.entries_.end() && theirs->of == entry.of)
                entry.seq = std::max(entry.seq, theirs->seq);
        }
    }

    bool operator==(const VectorClock&) const = default;

private:
    [[nodiscard]] const Entry* find(Incarnation who) const {
        const auto place = std::ranges::lower_bound(entries_, who, {}, &Entry::of);
        return place != entries_.end() && place->of == who ? &*place : nullptr;
    }

    std::vector<Entry> entries_;  // sorted
};

}  // namespace raa
