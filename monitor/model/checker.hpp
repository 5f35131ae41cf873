// The model's entry point: snapshots, heartbeats and events go in, in any order and with repeats, and a
// verdict comes out. It has no socket, thread, file or clock.
//
//     Checker checker;
//     checker.see(snapshot);   // only for an incarnation that is not to be checked from its first event
//     checker.see(event);
//     for (const Missing& hole : checker.missing()) ...   // fetch it, or checker.give_up(...)
//     checker.finish().verdict();
#pragma once

#include "monitor/model/causal_order.hpp"
#include "monitor/model/durable_detector.hpp"
#include "monitor/model/overlap_detector.hpp"
#include "monitor/model/waiters.hpp"

namespace raa::monitor {

struct Scope {
    std::optional<std::string> lock;       // check only this one
    std::optional<std::uint64_t> entries;  // end the window with this entry
    // A live watch has no end, so it must stop waiting and forget. A recording's may do neither.
    bool endless = true;
};

class Checker {
public:
    // With more events held back, besides those of snapshots, an endless watch stops waiting for their
    // causes.
    static constexpr std::size_t backlog = 131'072;
    // Beyond those with events outstanding, the incarnations that are remembered.
    static constexpr std::size_t idle_incarnations = 512;

    explicit Checker(Scope scope = {}) : scope_{std::move(scope)}, detector_{scope_.lock} {}

    // The observer must outlive the checker's last input.
    void attach(Observer& observer) { observers_.push_back(&observer); }

    void see(const Group& group);
    // Starts the incarnation's window, unless some of it has been checked already.
    void see(const Snapshot& snapshot);
    void see(const Heartbeat& heartbeat);
    void see(const EventPtr& event);
    bool see(BlindSpot spot);  // false if that is no news
    // What the blind spot hid has come into view. False if there was no such spot.
    bool clear(BlindSpot spot) { return std::erase(summary_.unwatched, spot) > 0; }

    // A recording states these outright.
    void see(const Window& window);
    void see(const Gap& gap);
    void expect(Incarnation of, std::uint64_t last) { order_.end_at(of, last); }

    // For the views alone: these say nothing of which events exist.
    void show(const Heartbeat& heartbeat);
    void show(Member owner, const EventcountValue& count);

    [[nodiscard]] std::vector<Missing> missing() const { return order_.missing(); }
    // Stops waiting for those of an incarnation's events up to `last` that have not arrived.
    void give_up(Incarnation of, std::uint64_t last, Cause cause);

    // Ends the window at what is known to exist. Those events may still arrive, until `settled`.
    void stop() { order_.stop(); }
    [[nodiscard]] bool settled() const { return full() || order_.settled(); }
    [[nodiscard]] bool full() const { return scope_.entries && summary_.entries >= *scope_.entries; }

    // Gives up what is still missing, and checks the rest. Without a cause, events that only other nodes
    // have counted are lost if their node was ever heard from or dropped, and otherwise missed.
    const Summary& finish(std::optional<Cause> cause = std::nullopt);

    [[nodiscard]] const Summary& summary() const { return summary_; }
    [[nodiscard]] const Group& group() const { return group_; }
    [[nodiscard]] std::size_t held_back() const { return order_.held_back(); }
    [[nodiscard]] std::size_t sections_kept() const { return detector_.sections_kept(); }
    [[nodiscard]] std::size_t registers_kept() const { return durable_detector_.registers_kept(); }

private:
    void deliver();
    void check(const EventPtr& event);
    void check(const Gap& gap);
    void count_newcomer();

    Scope scope_;
    CausalOrder order_;
    OverlapDetector detector_;
    DurableDetector durable_detector_;
    Waiters waiters_;
    Group group_;
    Summary summary_;
    std::vector<Observer*> observers_;
    std::size_t newcomers_{};
    std::size_t most_held_back_ = backlog;
};

}  // namespace raa::monitor
