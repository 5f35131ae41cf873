// Several locks that are taken one after another, and then held as one: `--also`, or the spellings of a path.
//
// So that no two callers wait for each other, the names are taken in one order, and a semaphore's slot comes
// with the last of them. A semaphore with two spellings is one under each, with the same slot in both.
#pragma once

#include <functional>

#include "node/client/notice.hpp"

namespace raa {

// With `acquire.remarks.limit`, its own lock is a semaphore. The others are taken in the same mode.
struct Compound {
    call::Acquire acquire;
    std::vector<std::string> also;
    std::vector<std::string> spellings;  // other names of its own lock
};

// One Compound, from the first request to the release.
class Assembly {
public:
    // The Session that makes the calls.
    struct Calls {
        Instant now;
        std::function<CallId(call::Acquire)> ask;
        std::function<void(CallId, bool unused)> release;
    };

    Assembly(Instant now, Compound compound);

    void begin(const Calls& calls);
    // A notice about one of its calls. Returns what that means for the whole, if anything.
    std::optional<decltype(Notice::what)> hear(const Calls& calls, const Notice& notice);
    void release(const Calls& calls, bool unused);

    [[nodiscard]] bool complete() const { return next_ == locks_.size(); }
    [[nodiscard]] const std::vector<CallId>& holds() const { return holds_; }

private:
    void ask_next(const Calls& calls);

    call::Acquire acquire_;
    Instant until_;
    std::vector<std::string> locks_;      // sorted, so that no two callers take them in opposite orders
    std::vector<std::string> spellings_;  // those of them that name its own lock

    std::size_t next_ = 0;
    std::optional<CallId> asked_;  // for locks_[next_]
    std::vector<CallId> holds_;
    notice::Held held_;
};

}  // namespace raa
