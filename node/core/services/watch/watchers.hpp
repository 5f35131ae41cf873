// The watchers' end of `raa status --watch`: subscribes to every member's holders of a lock, and adds their
// reports up to the states that WatchDelivery sends to this node's clients.
#pragma once

#include "common/clock/timer_queue.hpp"
#include "node/core/services/watch/holder_feed.hpp"
#include "node/core/services/watch/watch_delivery.hpp"

namespace raa {

class Watchers {
public:
    Watchers(Io& io, const NodeConfig& config, Group& group, const LogicalClock& clock, const Locks& locks,
             const StatusCollector& collector);

    void watch(ClientId client, const call::Inspect& call);
    void cancel(Caller caller);
    void client_gone(ClientId client);
    void set_congested(ClientId client, bool congested) { delivery_.set_congested(client, congested); }

    void receive(Member from, const StatusQuery& query) { feed_.subscribe(from, query); }
    void receive(Member from, const StatusReport& report);
    void view_changed();
    void step();  // once for each outbox, after its last event
    [[nodiscard]] Instant next_step() const;

private:
    struct Report {
        Stamp as_of;
        Instant arrived;
        std::vector<Claim> holders;
        std::uint64_t omitted{};
        std::uint64_t changes{};
    };
    struct Topic {
        std::string lock;
        Instant patient_until;  // the first status waits that long for every member
        Instant renew_at;
        std::multimap<LamportTime, Report> inbox;
        std::map<Incarnation, Report> reports;  // a dead node's stays for as long as its holds may
        Token highest{};
        Token highest_exclusive{};
        bool skipped{};         // since the last state that was published
        std::size_t holders{};  // in that state
        Instant rest_until;
    };
    using Topics = std::map<std::uint64_t, Topic>;  // by the number that its reports carry

    void serve(std::uint64_t number, Topic& topic);
    void subscribe(std::uint64_t number, Topic& topic);
    static void apply(Topic& topic, Report report);
    [[nodiscard]] bool may_hold(Incarnation node) const;
    static bool is_over(const Topic& topic, const Claim& claim);
    [[nodiscard]] WatchedState sum_of(const Topic& topic) const;
    void publish(std::uint64_t number, Topic& topic);

    Io& io_;
    Group& group_;
    HolderFeed feed_;
    WatchDelivery delivery_;
    std::uint64_t last_number_;
    Topics topics_;
    TimerQueue<std::uint64_t> timers_;
};

}  // namespace raa
