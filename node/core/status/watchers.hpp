// The watchers' end of `raa status --watch`: subscribes to every member's holders of a lock, and sends this
// node's clients a status whenever the sum changes.
#pragma once

#include "common/clock/timer_queue.hpp"
#include "node/core/status/collector.hpp"
#include "node/core/status/holder_feed.hpp"

namespace raa {

class Watchers {
public:
    Watchers(Io& io, const NodeConfig& config, Group& group, const LogicalClock& clock, const Locks& locks,
             const StatusCollector& collector);

    void watch(ClientId client, const call::Inspect& call);
    void cancel(Caller caller);
    void client_gone(ClientId client);

    void receive(Member from, const StatusQuery& query) { feed_.subscribe(from, query); }
    void receive(Member from, const StatusReport& report);
    void view_changed();
    void step();  // once for each outbox, after its last event
    [[nodiscard]] Instant next_step() const { return timers_.next(); }

private:
    struct Report {
        Stamp as_of;
        Instant arrived;
        std::vector<Claim> holders;
        std::uint64_t omitted{};
    };
    struct Sum {
        std::vector<Claim> holders;  // by token
        std::uint64_t omitted{};
        std::vector<Member> unanswered;
    };
    struct Topic {
        std::string lock;
        std::set<Caller> callers;
        std::set<Caller> newcomers;  // of those, who have had no status yet
        Instant patient_until;       // the first status waits that long for every member
        Instant renew_at;
        std::multimap<LamportTime, Report> inbox;
        std::map<Incarnation, Report> reports;  // a dead node's stays for as long as its holds may
        Token highest{};
        Token highest_exclusive{};
        Sum told;
    };
    using Topics = std::map<std::uint64_t, Topic>;  // by the number that its reports carry

    void serve(std::uint64_t number, Topic& topic);
    void subscribe(std::uint64_t number, Topic& topic);
    static void apply(Topic& topic, Report report);
    [[nodiscard]] bool may_hold(Incarnation node) const;
    [[nodiscard]] Sum sum_of(const Topic& topic) const;
    void publish(Topic& topic);
    void send(const Sum& sum, const std::set<Caller>& callers);

    Io& io_;
    Group& group_;
    const StatusCollector& collector_;
    HolderFeed feed_;
    std::uint64_t last_number_;
    Topics topics_;
    std::map<Caller, std::uint64_t> watches_;
    TimerQueue<std::uint64_t> timers_;
};

}  // namespace raa
