// Processes on links where nothing moves until a command delivers it. It leaves a trace.
#pragma once

#include "node/lab/stage/causality.hpp"
#include "node/lab/stage/eventcounts.hpp"
#include "node/lab/stage/oracle.hpp"
#include "node/lab/stage/script.hpp"

namespace raa::lab {

class Cluster {
public:
    struct Choice {
        std::string command;
        std::string remark;
    };

    explicit Cluster(Setup setup);
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    ~Cluster() = default;

    // Throws wrong_line() if it cannot happen now. `deliver all` stops at an overlap, and `expect` is no
    // step.
    void apply(const Command& command);
    void note_failure(std::string text) { trace_.failure = std::move(text); }  // of an `expect`

    // The ordinary events that can come next: deliveries, oldest first, then releases and requests.
    [[nodiscard]] std::vector<Choice> choices() const;

    [[nodiscard]] const Setup& setup() const { return setup_; }
    [[nodiscard]] const Trace& trace() const { return trace_; }
    [[nodiscard]] const Oracle& oracle() const { return oracle_; }
    [[nodiscard]] const Causality& causality() const { return causality_; }
    [[nodiscard]] const Eventcounts& eventcounts() const { return eventcounts_; }
    [[nodiscard]] const Causality::Cut& latest_cut() const;  // throws wrong_line() if there is none
    [[nodiscard]] const Process& process(Member node) const { return *processes_.at(raw(node)); }
    [[nodiscard]] Trace::Status status(Member node) const;
    [[nodiscard]] std::size_t in_flight() const { return flights_.size(); }

    // Who waits for whom, if nothing is in flight and nobody holds; else empty.
    [[nodiscard]] std::string deadlock() const;

private:
    struct Flight {
        Incarnation from;
        Incarnation to;
        Message message;
        std::size_t arrow{};
    };
    using Flights = std::deque<Flight>;

    void deliver_all();
    void act(const Command& command);
    void request(const Command& command);
    void release(const Command& command);
    void deliver(const Flights::iterator& place, const std::string& command);
    void lose(const Command& command);
    void set_clock(const Command& command);
    void crash(const Command& command);
    void evict(const Command& command);
    void restart(const Command& command);
    void meet(const Command& command);
    void join(const Command& command);

    // These are in plain_steps.cpp. No algorithm has a part in them.
    void plain_event(const Command& command);
    void use_eventcount(const Command& command);
    void take(const Process& at, const Eventcounts::Outcome& outcome);
    void draw_cut(const Command& command);
    void checkpoint(const Command& command);
    void follow_checkpoint();
    void show_cut(const Causality::Cut& cut, const std::string& label);

    [[nodiscard]] bool is_up(Incarnation who) const;
    Process& running(Member node);
    Flights::iterator find(const Command& command);
    void end_arrow(const Flight& flight, bool lost);

    // Each action above begins a step and takes its effects. Its caller ends the step.
    void begin(const std::string& command, Member node, std::string label, std::string sentence);
    void take(const Process& at, const Effects& effects, std::optional<std::size_t> received_arrow = {});
    void carry_out(const Process& at, const Effects& effects);  // more of the event that was taken
    void end();

    Setup setup_;
    Narrator words_{setup_};
    Oracle oracle_{setup_};
    Causality causality_{setup_};
    Eventcounts eventcounts_{setup_};
    std::optional<Causality::Cut> latest_cut_;
    std::optional<LamportTime> checkpoint_;  // if the latest cut is one
    std::vector<std::unique_ptr<Process>> processes_;
    std::set<Member> crashed_;
    Flights flights_;  // oldest first
    Trace trace_;
};

}  // namespace raa::lab
