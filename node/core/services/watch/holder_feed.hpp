// The holders' end of `raa status --watch`: tells the members that watch a lock whenever this node's holders
// of it change. Reports have an allowance, and a lock that changes faster than that is reported less often.
#pragma once

#include <map>
#include <set>

#include "common/clock/timer_queue.hpp"
#include "node/core/locks/locks.hpp"

namespace raa {

// A member repeats its subscription this often, and the answer makes up for any report that was lost.
inline constexpr Duration watch_renewal = std::chrono::seconds{2};

class HolderFeed {
public:
    using Deliver = std::function<void(const HolderReport&)>;  // to this node's own watchers

    HolderFeed(Io& io, Group& group, const LamportClock& clock, const Locks& locks, Deliver deliver)
        : io_{io}, group_{group}, clock_{clock}, locks_{locks}, deliver_{std::move(deliver)} {}

    void subscribe(Member member, const Subscription& subscription);
    void holders_changed(const ClientRequest& request);
    void step();
    [[nodiscard]] Instant next_step() const { return due_.next(); }

private:
    struct Subscriber {
        std::uint64_t number{};
        Instant until;
        bool awaits_answer{};
    };
    struct Topic {
        std::map<Member, Subscriber> subscribers;
        std::optional<HolderReport> latest;
        Instant refreshed;                   // when its ages were right
        std::optional<LamportTime> changed;  // since `latest` was made
        std::uint64_t changes{};
        Instant paid_until;  // each report moves this on by its cost
        Instant next_report;
    };

    void report(const std::string& lock, Topic& topic);
    void charge(Topic& topic) const;
    bool refresh(const std::string& lock, Topic& topic);  // false if it has nothing new to say

    Io& io_;
    Group& group_;
    const LamportClock& clock_;
    const Locks& locks_;
    Deliver deliver_;
    std::map<std::string, Topic> topics_;
    // The locks that have changed since the last step, and the requests whose holds began or ended.
    std::map<std::string, std::set<RequestNumber>> in_this_step_;
    TimerQueue<std::string> due_;
    Instant prune_at_;
};

}  // namespace raa
