// The client's side of the client protocol, with no socket, thread or clock: replies and the time go in,
// requests and notices come out. The library, `raa lock` and the simulator all drive this class.
//
// Read the clock for a call before sending anything, and for a reply after receiving it.
#pragma once

#include <set>
#include <unordered_map>

#include "common/clock/timer_queue.hpp"
#include "common/protocol/timing.hpp"
#include "node/client/compound.hpp"
#include "node/client/failover.hpp"
#include "node/client/withdrawals.hpp"

namespace raa {

class Session {
public:
    // The session fills in a question's `id`. Its `wait` covers the whole call, across connections, and a
    // question that has no such field does not wait for a node. An advance keeps its AdvanceId when it is
    // asked again. A Renew only asks for a sign of life, and is answered by a Value. A Durable that has an
    // owner and no token is asked again with the token.
    using Question = EitherOf<call::Question, std::variant<Compound>>;

    // Any method may add to these. Send the requests in order, act on the notices, and clear both.
    struct Output {
        std::vector<call::Request> requests;
        std::vector<Notice> notices;
    };

    // A remote client passes `failover`. The session then decides when and where to connect: see orders().
    // With `withdrawals` that can make secrets, it takes back what it has left at a node when it moves on.
    explicit Session(call::Hello hello = {.reclaims = true}, std::optional<Failover> failover = {},
                     Withdrawals withdrawals = {})
        : hello_{std::move(hello)}, failover_{std::move(failover)}, withdrawals_{std::move(withdrawals)} {}

    // A new session with no call and no connection, which knows the members that this one has learnt of.
    [[nodiscard]] Session successor() const;

    CallId ask(Instant now, Question question);
    // Ends a hold, or gives a call up; no notice follows. `unused` says that a hold was never acted on.
    void release(CallId id, bool unused = false, const std::optional<JobOutcome>& outcome = {});

    // From now on, `raa status` says that the command has ended, and that processes it left keep the holds.
    void report_leftovers(Instant now);

    // Withdraws whatever this client's ended requests may have left in the group, as if it had moved. Without
    // that, a node that dies just after a release would leave the lock blocked, with nobody left to say so.
    void say_goodbye(Instant now);
    // It is false again once a majority has heard, or if no node can be found.
    [[nodiscard]] bool is_saying_goodbye() const;

    void connected(Instant now);
    // The node has closed the connection. Holds are reclaimed on the next, with no notice, if there is time.
    void disconnected(Instant now);
    void receive(Instant now, call::Reply reply);

    // A remote client calls hear() in place of those three. It carries out orders() first, and then sends
    // the requests of output() on connection().
    void hear(Instant now, Report report);
    [[nodiscard]] std::vector<Order>& orders() { return failover_->orders(); }
    [[nodiscard]] ConnectionId connection() const { return failover_->present(); }
    [[nodiscard]] bool is_searching() const { return failover_ && failover_->is_searching(); }

    // Runs what is due. Call it at next_step(), after receiving what has arrived.
    void step(Instant now);
    [[nodiscard]] Instant next_step() const;

    [[nodiscard]] Output& output() { return output_; }

    // False also once the node has refused the connection.
    [[nodiscard]] bool is_connected() const { return connected_; }
    [[nodiscard]] bool wants_connection() const {
        return !connected_ && (calls_.size() > holds_ || !orphans_.empty());
    }
    // A node takes a closed socket for a client that has stopped, so close none that still has holds.
    [[nodiscard]] bool has_holds() const { return holds_ > 0; }
    [[nodiscard]] bool has_left_traces() const { return withdrawals_.has_traces(); }
    [[nodiscard]] std::optional<Instant> deadline(CallId id) const;  // of a hold
    [[nodiscard]] Duration lease() const { return timing_.lease; }   // as of the last Welcome

private:
    enum class State : std::uint8_t {
        unsent,  // waiting for a connection, or for its turn to be asked again
        asked,
        held,
        ending,  // The user has been told to stop, and the hold is no longer renewed.
    };
    struct Call {
        Question question;
        Instant until;  // the end of its wait
        State state{};
        std::uint64_t wire_id{};  // 0 unless this connection knows the call
        Instant asked_at{};
        Instant deadline{};
        Instant held_since{};
        std::optional<Ticket> ticket;
        std::optional<std::uint8_t> slot;
        std::optional<std::vector<Ticket>> slot_tickets;
        std::optional<Withdrawals::Trail> trail;  // of the claim that keeps a hold in place
        bool own{};                               // a withdrawal, of which the user knows nothing
        bool renews_grant{};                      // a durable hold has come with too little time left
    };
    struct Renewal {
        std::uint64_t wire_id{};
        Instant asked_at;
    };

    void run_timers(Instant now);
    [[nodiscard]] Instant last_chance(const Call& call) const;
    void send(Instant now, CallId id, Call& call);
    void send_unsent(Instant now);
    void ask_again(Instant now, CallId id, Call& call);
    void renew(Instant now);
    void reclaim(Instant now, CallId id);
    void send_withdrawals(Instant now);

    void on_granted(Instant now, CallId id, const call::Granted& granted);
    void on_stored(Instant now, CallId id, call::Stored stored);
    void on_value(CallId id, const call::Value& value);
    void on_welcome(Instant now, const call::Welcome& welcome);
    void on_reclaimed(Instant now, CallId id, const call::Granted& granted);
    void on_not_reclaimed(Instant now, CallId id, bool for_now);
    void on_renewed(Instant now, Instant until);
    void on_failed(Instant now, CallId id, call::Failed failed);
    void on_refused(Instant now, const call::Failed& failed);
    void on_timer(Instant now, CallId id);

    void hear_of_attempt(Instant now, const Report& report);
    void move_to(Instant now, ConnectionId attempt);
    void leave_node(Instant now, const std::optional<call::Failed>& why);
    void step_failover(Instant now);
    [[nodiscard]] Instant next_failover_step() const;
    void on_failed_round(Instant now);
    bool hold_back(CallId id, Call& call);
    void ask_held_back(Instant now);
    [[nodiscard]] Failover::Need need_at(Instant now) const;
    [[nodiscard]] Instant silent_at() const;
    [[nodiscard]] bool wants_better_node() const;
    [[nodiscard]] bool can_move() const;
    void on_directory(Instant now, const call::Directory& directory);

    Assembly::Calls calls_of(Instant now, CallId whole, const std::optional<JobOutcome>& outcome = {});
    void tell_assemblies(Instant now);
    [[nodiscard]] std::optional<Instant> deadline_of(const Assembly& assembly) const;

    void on_revoked(Instant now, CallId id, const call::Revoked& revoked);
    void warn(CallId id, bool revoked, const std::optional<std::string>& broken = {});
    void notify(CallId id, auto what) {
        (whole_of_.contains(id) ? about_parts_ : output_.notices).emplace_back(Notice{id}).what =
            std::move(what);
    }
    void finish(CallId id, decltype(Notice::what) what);
    void give_up(Call& call, bool unused, const std::optional<JobOutcome>& outcome = {});
    void forget(CallId id);
    [[nodiscard]] Instant deadline_by(const Call& call, const call::Granted& granted) const;
    void hold_until(Instant now, CallId id, Call& call, const call::Granted& granted);
    [[nodiscard]] Instant warning_time(Instant deadline) const { return deadline - timing_.client_warning(); }
    // With no time for a renewal before the warning, work begun now would only be cut short.
    [[nodiscard]] bool too_short(Instant now, Instant deadline) const {
        return now + timing_.renewal_interval() >= warning_time(deadline);
    }

    call::Hello hello_;
    Output output_;
    bool connected_{};
    Timing timing_{shortest_lease};

    std::optional<Failover> failover_;
    Withdrawals withdrawals_;
    bool welcomed_{};
    bool told_to_leave_{};  // by the node's latest Directory
    bool told_to_stay_{};   // likewise
    bool has_held_back_{};  // whether hold_back() has left calls unsent
    // Why the key was last refused, unless a node has granted a hold since.
    std::optional<std::string> denied_;
    bool keeps_in_touch_{};  // A remote client goes on renewing, even if it holds nothing.

    std::uint64_t last_id_{};
    std::map<CallId, Call> calls_;
    std::unordered_map<std::uint64_t, CallId> by_wire_id_;
    TimerQueue<CallId> timers_;
    std::size_t holds_{};

    // Holds that a renewal has covered share one deadline, so that the next renewal need not visit them.
    std::set<CallId> fresh_;    // holds that still have the deadline of their grant
    std::set<CallId> renewed_;  // holds whose deadline is renewed_until_
    Instant renewed_until_ = Instant::min();
    std::optional<Renewal> renewal_;   // the one that is not yet answered
    std::optional<Renewal> answered_;  // the latest one that was
    Instant renew_at_ = never;
    bool leftovers_{};

    // Rule 18: holds whose node has gone. One with a wire id is being reclaimed.
    std::set<CallId> orphans_;
    TimerQueue<CallId> reclaim_at_;
    std::vector<std::uint64_t> resumed_;  // reclaims that the next renewal confirms to the node

    std::map<CallId, Assembly> assemblies_;
    std::unordered_map<CallId, CallId> whole_of_;  // from each part of a Compound to the Compound
    std::vector<Notice> about_parts_;              // notices that the next step passes to the assemblies
};

}  // namespace raa
