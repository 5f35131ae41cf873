#pragma once

#include <deque>

#include "node/client/shared_channel.hpp"

namespace raa {

// What a program is told of one lock.
struct LockStatus {
    std::vector<Claim> claims;  // holders first
    std::uint64_t omitted{};    // claims past the limit of one status
    bool complete{};            // no claim can be missing
    bool skipped{};             // a watch has left changes out before this one

    static LockStatus of(const call::Status& status);
};

// Keeps the changes of a lock's holders until the program takes them. Use it under its channel's guard, and
// cancel it before it is destroyed.
class Watch {
public:
    Watch(SharedChannel& channel, std::string lock);  // throws as Channel::ask does
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    // Does not wait. If the watch has lost its node, this is also what asks again.
    std::optional<LockStatus> take();
    void cancel();

    // It is readable while take() has something to do, and for good once the watch has failed or is
    // cancelled.
    [[nodiscard]] SharedChannel::Bell bell() const { return bell_; }
    [[nodiscard]] bool cancelled() const { return cancelled_; }
    [[nodiscard]] const std::optional<call::Failed>& failure() const { return failure_; }

private:
    void ask();
    void hear(const Notice& notice);
    void on_failed(const call::Failed& failed);
    void keep(LockStatus status);
    void set_bell() const;

    SharedChannel& channel_;
    std::string lock_;
    SharedChannel::Bell bell_;  // a timerfd, so that it can also ring at ask_at_
    CallId id_{};
    Instant ask_at_ = never;
    std::optional<LockStatus> latest_;
    std::deque<LockStatus> unread_;
    std::optional<call::Failed> failure_;
    bool cancelled_{};
};

}  // namespace raa
