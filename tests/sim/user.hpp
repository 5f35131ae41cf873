// Drives one client at random: locks of either mode, tries, time-outs, eventcounts and checkpoints.
#pragma once

#include "tests/sim/client.hpp"
#include "tests/sim/plan.hpp"

namespace raa::sim {

class User {
public:
    User(World& world, const Plan& plan, std::size_t host);
    User(const User&) = delete;
    User& operator=(const User&) = delete;

    // The faults are over: finish the call in hand, then take one more lock, however long that takes.
    void wind_down();
    [[nodiscard]] bool done() const { return done_ || !world_.is_member(client_.node()); }
    void leave_if_removed();
    [[nodiscard]] const std::string& name() const { return client_.name(); }

private:
    void rest();
    void act();
    void ask_for_lock();
    void ask_for_count();
    void ask_about_record();
    void break_own_hold();
    [[nodiscard]] const call::Acquire* acquire() const;  // if that is its question
    void on_notice(const Notice& notice);
    void on_held();
    void on_value(std::int64_t value);
    void misbehave();
    void use_balancer();
    void wander();
    void lose_contact();
    void later(Duration delay, Action action);  // unless the call has ended by then

    World& world_;
    const Plan& plan_;
    Random& random_;
    Duration lease_;
    Client& client_;
    Session::Question question_;
    Duration asked_{};
    std::int64_t at_least_{};  // what the eventcount is known to have reached
    AdvanceId advance_;
    bool was_recorded_ = false;
    std::uint64_t turn_ = 0;
    bool silent_ = false;
    bool winding_down_ = false;
    bool last_ = false;
    bool done_ = false;
};

}  // namespace raa::sim
