// Finds the waiters that wait for each other, through the holds that they are nested in.
#pragma once

#include "common/protocol/group.hpp"

namespace raa {

// A younger waiter may be a try, or have its answer on the way.
inline constexpr Duration shortest_deadlock = std::chrono::milliseconds{500};

struct Deadlock {
    struct Wait {
        Claim waiter;
        std::optional<std::string> holds;  // none for a writer that a nested reader is behind
    };
    std::vector<Wait> waits;  // along the cycle
};

// The claims must all have stood at one moment. They may come in any order. Leaving claims out can hide a
// deadlock, but never makes one.
std::vector<Deadlock> find_deadlocks(const std::vector<Claim>& claims);

// Members answer a survey at different moments. But what two surveys both show, one begun after the other
// had ended, all stood at one moment between them.
std::vector<Claim> claims_in_both(const std::vector<Claim>& earlier, std::vector<Claim> later);

// One process, waiting in one way for one lock.
bool same_waiter(const Claim& one, const Claim& other);

// Printable: "ann@web1 pid 4711 (sync) on web1:1234 holds 'a' and waits for 'b'".
std::string tell(const Deadlock::Wait& wait, const std::function<std::string(Member)>& name_of_member);
// One line, which starts with "deadlock: ".
std::string tell(const Deadlock& deadlock, const std::function<std::string(Member)>& name_of_member);

}  // namespace raa
