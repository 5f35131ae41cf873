// Guesses who is alive, from what Group tells it. A guess may be wrong either way, so it decides how long we
// wait and what we say, and never who holds a lock. Each of its words is defined at its function below, with
// the time at the default lease of 10 s.
#pragma once

#include <deque>
#include <functional>

#include "node/core/transport/transport.hpp"

namespace raa {

class FailureDetector {
public:
    // `label` gives a member's printable name.
    FailureDetector(Io& io, Timing timing, const Mailer& mailer, const Transport& transport,
                    std::function<std::string(Member)> label)
        : io_{io}, timing_{timing}, mailer_{mailer}, transport_{transport}, label_{std::move(label)} {}

    void on_round(const Ping& ours);
    void on_ping(Incarnation from);
    void on_pong(Member witness, const Pong& pong);
    void on_lease_extended() { lease_extended_ = io_.now.steady; }
    void on_bye(Member member);
    void on_hello(Incarnation peer);
    void on_segment(Incarnation peer);
    void peer_added(Incarnation peer);
    void peer_dropped(Incarnation peer) { peers_.erase(peer); }
    void view_cleared() { peers_.clear(); }
    void members_changed();

    // Members. One is in touch if it has answered a PING of ours in the last 3.5 s.
    [[nodiscard]] bool in_touch(Member member) const;
    // It is up if it is in touch, or if anybody has heard from it in that time. `raa status` shows this.
    [[nodiscard]] bool up(Member member) const;

    // Peers. One has missed a PING if nobody has heard from it for 1.5 s, which may be a single lost message.
    [[nodiscard]] bool missed_ping(Incarnation peer) const;
    // We suspect it if nobody has heard from it for 3.5 s, or if its member has started again.
    [[nodiscard]] bool suspects(Incarnation peer) const;
    // It is unresponsive if we suspect it, or if it is late in acknowledging a message of ours.
    [[nodiscard]] bool unresponsive(Incarnation peer) const;

    // This node. Its lease has stalled if it has not been extended for 1.75 s, though the node was running.
    [[nodiscard]] bool lease_stalled() const;
    // It has a majority while a majority of the voters are in touch.
    [[nodiscard]] bool has_majority() const { return io_.now.steady < majority_until_; }
    [[nodiscard]] Instant majority_until() const { return majority_until_; }
    [[nodiscard]] bool majority_without_us() const;  // the others that are up are a majority
    [[nodiscard]] bool majority_can_store() const;
    [[nodiscard]] bool majority_has_stored(Token ceiling) const;

    // From a member's latest PONG.
    [[nodiscard]] Duration round_trip(Member member) const;  // at most half a lease
    [[nodiscard]] Instant last_answered_round(Member member) const { return of(member).round_started; }
    [[nodiscard]] const std::optional<std::string>& disk_fault(Member member) const {
        return of(member).disk_fault;
    }
    [[nodiscard]] const std::optional<ClientListState>& clients(Member member) const {
        return of(member).clients;
    }
    [[nodiscard]] bool all_pinged_us_within(Duration span) const;  // every peer

    // Which links are too slow for the lease, and which members keep restarting; each after "; ".
    [[nodiscard]] std::string troubles() const;

private:
    struct SentRound {
        Incarnation from;
        std::uint64_t number{};
        Instant started;
    };
    // The latest PONG that came within a lease of its PING.
    struct Answer {
        Instant arrived = Instant::min();
        Instant round_started = Instant::min();
        std::optional<Token> stored;  // none in an ephemeral group, where any ceiling counts as stored
        std::optional<std::string> disk_fault;
        std::optional<ClientListState> clients;
    };
    struct OfMember {
        Answer answer;
        Instant measured;  // when the latest PONG came, however late
        Duration round_trip{};
        std::optional<Instant> slow_since;
        std::map<Incarnation, Instant> incarnations;  // the latest few, and when each last pinged us
        bool reported_trouble{};
    };
    struct OfPeer {
        Instant heard;  // by us, or by a witness that told us
        Instant pinged_us;
        bool superseded{};  // another incarnation of its member has said HELLO since we last heard it
        bool reported_missing{};
    };

    [[nodiscard]] const Answer& of(Member member) const { return members_.at(raw(member)).answer; }
    [[nodiscard]] bool unheard(const OfPeer& peer) const;
    [[nodiscard]] bool was_paused() const;
    [[nodiscard]] bool is_majority(const std::function<bool(Member)>& counts) const;
    [[nodiscard]] std::string trouble(Member member) const;
    void measure(Member member, Duration round_trip);
    void count_majority();
    void report();

    Io& io_;
    Timing timing_;
    const Mailer& mailer_;
    const Transport& transport_;
    std::function<std::string(Member)> label_;
    std::deque<SentRound> rounds_;  // newest first. Lease forgets its own too soon to time a very slow link.
    std::array<OfMember, limits::members> members_;
    std::map<Incarnation, OfPeer> peers_;  // those in the view
    Instant majority_until_ = Instant::min();
    Instant lease_extended_;
};

}  // namespace raa
