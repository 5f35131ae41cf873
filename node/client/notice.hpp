// What a Session tells its user.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

// One call, however often it has to be asked. Never 0, and never used again.
enum class CallId : std::uint64_t {};

namespace notice {

// The lock is held from now until it is released or Lost.
struct Held {
    Token token{};
    std::optional<std::uint8_t> slot;  // of a semaphore
    std::vector<std::uint64_t> holds;  // of a Compound: the hold_id of each of its locks
};

// Stop working, and release the hold. It will not be renewed again, unless it has a grace.
struct Ending {
    Instant deadline;
    bool revoked{};                     // the group is waiting for this hold
    std::optional<std::string> broken;  // by whom, and why; without this, the node is stopping
    std::optional<std::string> denied;  // why a node refused the client's key, if that kept it from renewing
    // The hold is broken, and `deadline` is when its grace ends. It is renewed until then, and another Ending
    // gives its true deadline.
    bool grace{};
};

// The deadline has passed, and somebody else may hold the lock.
struct Lost {};

}  // namespace notice

// Lost ends its call, and so does every Result but a Progress and the Status of a watch. A Compound that
// is Lost must still be released.
struct Notice {
    CallId call{};
    EitherOf<std::variant<notice::Held, notice::Ending, notice::Lost>, call::Result> what;
};

}  // namespace raa
