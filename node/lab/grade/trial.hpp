// One run of a submission from `init` on, judged at every step. After a fault, nothing more happens.
#pragma once

#include <deque>
#include <optional>

#include "node/lab/search/nodes.hpp"
#include "node/lab/view/trace.hpp"

namespace raa::lab {

class Trial {
public:
    // `sent` and `delivered` are indices of steps.
    struct Post {
        Input message;
        std::size_t sent{};
        std::optional<std::size_t> delivered;
    };
    struct Step {
        Input input;
        bool entered{};
        std::vector<Phase> after;
    };

    // With `in_order`, a node that has received another's request before it makes its own must enter after
    // it.
    Trial(Nodes& nodes, bool in_order);

    [[nodiscard]] std::vector<Move> possible() const;
    void make(const Move& move);  // nothing, if it is not possible

    // The fair schedules, in which progress is judged. In each round, all that is in flight is delivered.
    // This one goes on until every request is served, and the messages end if they will.
    void finish();
    // In this one, whoever leaves requests again at once. A hold lasts one round or more.
    void saturate(std::size_t rounds_held, std::size_t least_entries = 0);

    void fail(Fault fault, std::string text);  // nothing, after an earlier fault

    [[nodiscard]] const std::optional<Misconduct>& verdict() const { return verdict_; }
    [[nodiscard]] std::size_t size() const { return phases_.size(); }
    [[nodiscard]] std::size_t entries() const { return entries_; }
    [[nodiscard]] std::size_t cost() const;  // messages, but for those to oneself
    [[nodiscard]] bool quiet() const { return in_flight_.empty(); }
    [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }  // each `init` is one
    [[nodiscard]] const std::vector<Post>& messages() const { return messages_; }

    // All of them, but for the deliveries at the end of a run in which messages go round for ever.
    [[nodiscard]] std::size_t telling_steps() const;
    // What it takes to repeat the fault, if finish() follows.
    [[nodiscard]] Schedule schedule() const;

private:
    void tell(Input input);
    void enter(Member node);
    void judge_order(Member node);
    void judge_traffic();
    void deliver_round();
    void serve_next();
    void move_all(Stimulus type);
    [[nodiscard]] std::string those(Phase phase) const;
    [[nodiscard]] bool any(Phase phase) const;

    Nodes& nodes_;
    bool in_order_;
    std::vector<Phase> phases_;
    std::vector<std::size_t> requested_at_;  // the step of each node's latest request
    std::vector<std::size_t> overtaken_;     // how many entries each node's request has waited through
    std::vector<Post> messages_;
    std::deque<std::size_t> in_flight_;  // oldest first
    std::vector<Step> steps_;
    std::size_t entries_ = 0;
    std::optional<Misconduct> verdict_;
};

}  // namespace raa::lab
