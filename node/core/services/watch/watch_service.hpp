// The watchers' end of `raa status --watch`: subscribes to every member's holders of a lock, and adds their
// reports up to the states that WatchDelivery sends to this node's clients.
#pragma once

#include "common/clock/timer_queue.hpp"
#include "node/core/services/watch/holder_feed.hpp"
#include "node/core/services/watch/watch_delivery.hpp"

namespace raa {

class WatchService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Watch& asked);
    void on_mail(Member from, const Subscription& subscription) { feed_.subscribe(from, subscription); }
    void on_mail(Member from, const HolderReport& report);
    void set_congested(ClientId client, bool congested);

    void started(bool /*first*/) override { view_changed(); }
    void joined() override { view_changed(); }
    void peer_added(Incarnation /*peer*/) override { view_changed(); }
    void peer_joined(Incarnation /*peer*/, const PeerHello& /*hello*/) override { view_changed(); }
    void peer_left(Incarnation /*peer*/) override { view_changed(); }
    void holders_changed(const ClientRequest& request) override { feed_.holders_changed(request); }
    void register_changed(RegisterKind kind, const std::string& name) override;
    void step() override;
    [[nodiscard]] Instant next_step() const override;

private:
    struct Report : HolderReport {
        Instant arrived;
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

    void view_changed();
    void serve(std::uint64_t number, Topic& topic);
    void subscribe(std::uint64_t number, Topic& topic);
    static void apply(Topic& topic, Report report);
    [[nodiscard]] bool may_hold(Incarnation node) const;
    static void note_token(Topic& topic, const Claim& claim);
    static bool is_over(const Topic& topic, const Claim& claim);
    [[nodiscard]] WatchedState sum_of(Topic& topic) const;
    [[nodiscard]] bool is_withdrawn(const Claim& claim) const;
    void publish(std::uint64_t number, Topic& topic);

    HolderFeed feed_{io_, group_, core_.clock, locks_,
                     [this](const HolderReport& it) { on_mail(group_.self().member, it); }};
    WatchDelivery delivery_{core_};
    // The numbers start at random, so that reports to an earlier process do not count.
    std::uint64_t last_number_ = config_.seed;
    Topics topics_;
    TimerQueue<std::uint64_t> timers_;
};

}  // namespace raa
