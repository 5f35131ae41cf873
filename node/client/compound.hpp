// Several locks that are taken one after another, and then held as one: a semaphore, or `--also`.
//
// A semaphore of K is K slots, which are exclusive locks, behind a turnstile, which is another. Whoever has
// the turnstile asks for every slot and keeps the first, so callers go in order and none idles beside a free
// slot. It then takes the semaphore's own name shared, which is how an exclusive holder keeps them all out.
// Counting replies would need fewer messages, but a member that is passed over has not said whether it is
// inside.
//
// A semaphore with several spellings is one under each of them, and a caller has the same slot in all. So
// that no two callers wait for each other, the slots come first, and then all the names in one order.
#pragma once

#include <functional>
#include <map>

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
    struct Slot {
        std::uint8_t number{};
        std::vector<CallId> held;  // under the first so many of spellings_
    };

    [[nodiscard]] call::Acquire request(const Calls& calls, std::string lock, Mode mode) const;
    void ask_next(const Calls& calls);
    void ask_for_slot(const Calls& calls, Slot slot);
    void give_up_slots(const Calls& calls);
    void on_held(const Calls& calls, CallId call, Token token);
    std::optional<call::Failed> on_failed(const Calls& calls, CallId call, call::Failed failed);

    call::Acquire acquire_;
    Instant until_;
    std::vector<std::string> locks_;      // sorted, so that no two callers take them in opposite orders
    std::vector<std::string> spellings_;  // those of them that name its own lock

    std::size_t next_ = 0;
    std::optional<CallId> asked_;        // for locks_[next_]
    std::optional<CallId> turnstile_;    // awaited, or held
    std::map<CallId, Slot> slots_;       // by the call that is awaited
    std::optional<call::Failed> doubt_;  // about a slot, from a silent member
    std::vector<CallId> holds_;
    notice::Held held_;
};

}  // namespace raa
