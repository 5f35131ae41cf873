// Sends the states of watched locks to this node's clients, as fast as each reads and the node can afford.
//
// A lock's recent states are kept once, and a watch is only a position among them. One that falls too far
// behind goes on with the latest state, and is told that it skipped some.
#pragma once

#include <deque>

#include "node/core/services/status/census.hpp"

namespace raa {

// The holders of a lock in the whole group.
struct WatchedState {
    std::vector<Claim> holders;  // by token
    std::uint64_t omitted{};
    std::vector<Member> unanswered;
    Instant at;      // when the holders' ages were right
    bool skipped{};  // states between the previous one and this one are unknown
};

class WatchDelivery {
public:
    using Topic = std::uint64_t;

    explicit WatchDelivery(Core& core) : core_{core} {}

    void add(OpenCall call, Topic topic);
    bool remove(Caller caller);  // true if that was the last watch of its topic

    void publish(Topic topic, WatchedState state);  // the watchers hear of it if it differs from the last
    void tell_nothing_known(OpenCall call) const { call.tell(status_of({})); }
    void caught_up(ClientId client);  // it is no longer congested

    void step();
    [[nodiscard]] Instant next_step() const { return pacer_.next_turn(!turns_.empty()); }

private:
    struct Watch {
        OpenCall call;
        Topic topic{};
        std::optional<std::uint64_t> next;  // the number of the state that it needs; none before its first
    };
    // Each watch is in `idle` or `due`, or in neither while its client is congested.
    struct Log {
        std::deque<WatchedState> states;
        std::uint64_t end{};  // the number of the next state
        std::size_t watches{};
        std::set<Caller> idle;
        std::set<Caller> due;
        Caller served;  // most recently; the watches in `due` take turns
    };

    void make_due(Caller caller, Topic topic);
    std::size_t serve(Caller caller, Log& log);  // gives the cost
    void forget_old_states(Log& log) const;
    [[nodiscard]] call::Status status_of(const WatchedState& state) const;

    Core& core_;
    const Io& io_ = core_.io;
    std::map<Caller, Watch> watches_;
    std::map<Topic, Log> logs_;
    std::set<Topic> turns_;  // those with a watch due; they take turns, so a busy lock delays no quiet one
    Topic served_{};
    Pacer pacer_;
};

}  // namespace raa
