// Ricart-Agrawala that goes on when a node dies: the rules of docs/design/staying-up.md.
//
// A REPLY says "I let you go first", and here also who else has asked. If a majority knows of no request by a
// silent node, then that node is not inside, and it cannot get in: its own majority would tell it of us. So
// it counts as having replied. passing_over.cpp has that, reclaiming.cpp how a hold outlives the node
// that granted it, and withdrawing.cpp how a dead node's requests stop being in the way.
//
// Cost: the paper's 2(N-1) messages an entry, and N-1 FINISHED that ride on other frames.
#pragma once

#include <deque>

#include "common/clock/timer_queue.hpp"
#include "node/core/base/config.hpp"
#include "node/core/base/members.hpp"
#include "node/core/mutex/notes.hpp"
#include "node/core/mutex/resilience.hpp"
#include "node/core/mutex/ricart_agrawala.hpp"
#include "node/core/mutex/ticket.hpp"

namespace raa::mutex {

class StayingUp final : public RicartAgrawala, public Resilience {
public:
    // What it needs beyond an algorithm's Context.
    class Host : public Context {
    public:
        [[nodiscard]] virtual Instant now() const = 0;
        [[nodiscard]] virtual const Members& members() const = 0;
        [[nodiscard]] virtual bool has_joined() const = 0;
        // Rule 16: every node that could be inside is in the view.
        [[nodiscard]] virtual bool knows_everybody() const = 0;
        [[nodiscard]] virtual bool suspects(Incarnation peer) const = 0;
        [[nodiscard]] virtual Duration round_trip(Incarnation peer) const = 0;

        virtual void transmit(Incarnation to, LockMessage&& message) = 0;
        // Just before `permitted`. `must_read` is rule 34: the REPLYs do not rule out a durable hold.
        virtual void entering(const std::vector<Incarnation>& passed_over, bool must_read) = 0;
        // The verdict on a try that a silent node's request keeps out.
        virtual void unanswered(const LockRequest& request) = 0;
        // Rule 40, for a peer's request. `token` is given for the first request of each withdrawal.
        virtual void sets_aside(const LockRequest& request, std::optional<Token> token) = 0;
    };

    StayingUp(Host& host, const NodeConfig& config);

    void request(const LockRequest& request) override;
    void release(const LockRequest& request) override;
    void receive(Incarnation from, const LockMessage& message) override;
    void joined() override;
    void peer_joined(Incarnation peer, std::span<const LockRequest> open) override;
    void peer_left(Incarnation peer) override;
    [[nodiscard]] std::vector<LockRequest> holds(Incarnation peer) const override;
    bool reenter(const LockRequest& request) override;

    void step() override;
    [[nodiscard]] Instant next_step() const override { return std::min(patience_.next(), idle_.next()); }
    void members_changed() override;
    void peer_added(Incarnation peer) override;
    void learn_key(Incarnation peer, std::string_view key) override { keys_.emplace(peer, key); }
    std::optional<Ticket> issue_ticket(const LockRequest& held, Token token, ClientId bearer) override;
    void reclaim(const LockRequest& request, const Ticket& ticket, Duration patience) override;
    [[nodiscard]] bool is_genuine(const Ticket& ticket, const LockRequest& request) const override;
    [[nodiscard]] std::vector<Stamp> in_the_way_of_reclaim(const LockRequest& claim) const override;
    [[nodiscard]] std::vector<Stamp> rivals(const LockRequest& claim) const override;
    void withdraw(const Seal& seal, Token token) override;
    [[nodiscard]] bool is_withdrawn(std::uint64_t seal_id) const override;
    void give_up(const std::string& lock) override;
    void give_up_all() override;
    void give_up_unless_for(const std::string& lock, ClientId client) override;
    [[nodiscard]] std::vector<Stamp> silent_obstacles(const LockRequest& request) const override;
    [[nodiscard]] std::optional<std::uint64_t> noted() const override { return notes_.size(); }

private:
    // What the REPLYs to an own request have said. It still counts after their senders have been dropped.
    struct Tally {
        MemberSet vouchers;
        std::map<Incarnation, std::vector<Stamp>> lists;  // by sender; only what our notes have yet to see
        std::optional<Instant> patient_since;
        std::optional<Ticket> ticket;      // of a reclaim
        std::optional<Duration> patience;  // likewise
        bool honoured{};                   // some member has found that ticket good
        bool marked{};                     // rule 34
    };
    // Rule 8. The other nodes still see the retained request as open, so a re-entry counts as part of it.
    struct Retained {
        LockRequest request;
        std::optional<Stamp> reentered;
    };

    void ask(Incarnation node, const LockRequest& request) override;
    void consider(Waiter& waiter) override;
    void reply(const LockRequest& theirs, std::string_view why) override;

    void answer(const LockRequest& theirs);
    void count(Incarnation from, const LockMessage& reply);
    void on_finished(const LockRequest& theirs);
    void reconsider(Stamp stamp);
    void reconsider(const std::string& lock);
    void reconsider_all();
    void start_patience_in_queue(const LockRequest& request, Tally& tally);
    bool out_of_patience(const Waiter& waiter, Duration patience);
    void pass_over(Waiter& waiter);
    void stop_waiting(const LockRequest& request);
    [[nodiscard]] std::vector<Stamp> obstacles(const Waiter& waiter) const;

    void finish(const LockRequest& request);

    void note(const LockRequest& theirs);
    bool set_aside(const LockRequest& theirs);
    void answer_again(const LockRequest& withdrawn);

    void on_reclaim(Incarnation from, const LockMessage& message);
    void answer_reclaim(const LockRequest& theirs);
    void answer_deferred_reclaims(const std::string& lock);
    [[nodiscard]] bool honours(const LockRequest& theirs) const;
    [[nodiscard]] Stamp hold_of(const std::string& lock, Stamp own) const;

    Host& host_;
    const NodeConfig& config_;
    Notes notes_;
    std::map<Incarnation, TicketKey> keys_;   // ours, and those of the peers' HELLOs
    std::map<Stamp, LockRequest> unvouched_;  // requests that we answered before we had joined

    std::unordered_map<LamportTime, Tally> tallies_;
    // By lock: our waiters that have a majority of vouchers, and that only a noted request keeps out.
    std::unordered_map<std::string, std::set<Stamp>> obstructed_;
    std::set<std::string> cleared_;  // locks where a request has finished since the last step
    TimerQueue<LamportTime> patience_;
    std::set<Incarnation>
        passed_over_;              // peers that have sent nothing about a lock since we passed them over
    bool knew_everybody_ = false;  // at the last step

    std::unordered_map<std::string, Retained> kept_;
    TimerQueue<std::string> idle_;

    std::unordered_map<LamportTime, Stamp> reclaimed_;   // for each of our reclaims, its hold
    std::unordered_map<LamportTime, ClientId> bearers_;  // for each of our claims, who has its ticket
    std::map<Stamp, Ticket> shown_;                      // for each noted reclaim, its ticket
    std::unordered_map<std::string, std::map<Stamp, LockRequest>> deferred_reclaims_;

    // The latest withdrawals, for requests that are still on their way. Each has its token until the host is
    // told of it.
    std::map<Seal, std::optional<Token>> withdrawn_;
    std::deque<Seal> withdrawn_in_order_;
};

}  // namespace raa::mutex
