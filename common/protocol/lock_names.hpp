// A slot of a semaphore is an internal lock, whose name is the semaphore's, a NUL, and a part. No command
// line can spell that.
#pragma once

#include <string>
#include <string_view>

#include "common/text/text.hpp"
#include "common/types.hpp"

namespace raa {

inline std::string slot_of(std::string_view semaphore, unsigned slot) {
    return std::string{semaphore} + '\0' + "slot " + std::to_string(slot);
}

struct LockName {
    std::string_view own;   // as its user gave it
    std::string_view part;  // "slot 2", or empty for a plain lock; in recordings, also "turnstile"

    explicit LockName(std::string_view whole) : own{whole} {
        const std::size_t nul = whole.rfind('\0');
        if (nul == std::string_view::npos) return;
        const std::string_view rest = whole.substr(nul + 1);
        constexpr std::size_t longest_slot = 8;
        if (rest != "turnstile" && (!rest.starts_with("slot ") || rest.size() > longest_slot)) return;
        own = whole.substr(0, nul);
        part = rest;
    }

    [[nodiscard]] bool internal() const { return !part.empty(); }
    [[nodiscard]] bool valid() const { return is_name(own); }
};

// For people: "pool (slot 2)".
inline std::string printable_lock(std::string_view lock) {
    const LockName name{lock};
    return printable(name.own) + (name.internal() ? " (" + printable(name.part) + ")" : "");
}

// Names a hold in Remarks::within, in less room than its lock's name would take.
inline std::uint64_t hold_id(std::string_view lock, Token token) {
    return digest(std::string{lock} + ' ' + std::to_string(raw(token))) >> 11U;  // exact in a double
}

}  // namespace raa
