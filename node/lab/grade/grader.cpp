#include "node/lab/grade/grader.hpp"

#include <map>
#include <random>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "node/lab/grade/counterexample.hpp"
#include "node/lab/grade/submission.hpp"
#include "node/lab/search/automaton.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

// Effort is bounded by counts, so that a grade is the same on any machine that is fast enough.
constexpr std::size_t inputs_per_search = 30'000;
constexpr std::size_t inputs_of_first_search = 2'000;  // enough to notice that answers vary
constexpr std::size_t largest_searched = 3;            // apart from the first group
constexpr std::size_t entries_of_long_run = 1'200;     // so that a clock of 10 bits overflows
constexpr std::size_t inputs_to_shrink = 30'000;
constexpr std::size_t fewest_runs = 10;  // of each group, for a pass

// Each link and each node's user has a pace of its own, which changes now and then. An even choice would
// hardly ever leave one message behind for long.
void run_seeded(Trial& trial, std::uint64_t seed) {
    std::mt19937_64 random{seed};  // the standard's distributions differ between libraries
    const std::size_t each = seed % 10 == 0 ? 12 : 1 + random() % 3;
    std::size_t requests = each * trial.size();
    std::map<std::tuple<Stimulus, Member, Member>, std::uint64_t> paces;
    for (std::size_t left = 20 * requests * trial.size(); left > 0; --left) {
        if (random() % 32 == 0) paces.clear();
        std::optional<Move> chosen;
        std::uint64_t total = 0;
        const std::vector<Move> moves = trial.possible();
        std::size_t idle = 0;
        for (const Move& move : moves) {
            idle += move.type == Stimulus::request ? 1U : 0U;
            if (move.type == Stimulus::request && requests == 0) continue;
            std::uint64_t& pace = paces[{move.type, move.node, move.from}];
            if (pace == 0) pace = std::uint64_t{1} << 3 * (random() % 3);
            total += pace;
            if (random() % total < pace) chosen = move;
        }
        if (!chosen || (requests == 0 && idle == trial.size())) break;
        if (chosen->type == Stimulus::request) --requests;
        trial.make(*chosen);
    }
    trial.finish();
}

class Grader {
public:
    Grader(const Program& program, const Effort& effort) : effort_{effort} {
        for (const std::size_t size : effort.groups) groups_.emplace_back(program, size, effort.timeout);
    }

    // Cheap and plain schedules come first, so that a plain mistake gets a plain counterexample.
    Grade run() {
        for (Submission& group : groups_) group.set_deadline(host_instant() + effort_.duration);
        bool enough_for_a_pass = false;
        try {
            for (Submission& group : groups_) try_briefly(group);
            run_seeded_until(std::min(effort_.runs, fewest_runs * groups_.size()));
            run_long();
            enough_for_a_pass = true;
            search_small_groups(1);
            run_seeded_until(effort_.runs);
            search_small_groups(2);
        } catch (const OutOfTime&) {
            out_of_time(enough_for_a_pass);
        }
        if (failing_) grade_.failure = explain();
        std::ranges::sort(grade_.searches, {}, [](const auto& it) {
            return std::pair{it.requests, it.nodes};
        });
        grade_.nodes = (failed() ? *submission_ : groups_.front()).size();
        return grade_;
    }

private:
    [[nodiscard]] bool failed() const { return failing_ || grade_.failure; }

    // False after a failure, since its group must stay the present one.
    bool turn_to(Submission& group) {
        if (!failed()) submission_ = &group;
        return !failed();
    }
    [[nodiscard]] bool in_first_group() const { return submission_ == &groups_.front(); }
    [[nodiscard]] Trial begin() const {
        return {*submission_, effort_.assignment && promises_order(*effort_.assignment)};
    }

    // With no steps to show.
    void fail(Fault fault, const std::string& text) { grade_.failure = Grade::Counterexample{{fault, text}}; }

    bool judge(const Trial& trial) {
        if (trial.verdict()) failing_.emplace(trial);
        return !trial.verdict();
    }

    // Of a trial that has finished, and of what it has done since it had that cost and those entries.
    void judge_cost(Trial& trial, bool contended, std::size_t cost_before = 0,
                    std::size_t entries_before = 0) const {
        if (!effort_.assignment) return;
        const Traffic traffic{trial.size(), trial.entries() - entries_before, trial.cost() - cost_before,
                              contended, !trial.quiet()};
        if (const std::optional<std::string> fault = wrong_cost(*effort_.assignment, traffic))
            trial.fail(Fault::cost, *fault);
    }

    static double per_entry(const Trial& trial) {
        return static_cast<double>(trial.cost()) / static_cast<double>(trial.entries());
    }

    void try_briefly(Submission& group) {
        if (!turn_to(group)) return;
        take_turns();
        search(1, inputs_of_first_search);
        saturate(1);
        saturate(4);
    }

    void take_turns() {
        Trial trial = begin();
        for (std::size_t turn = 0; turn < 2 * trial.size(); ++turn) {
            const std::size_t cost = trial.cost();
            trial.make({Stimulus::request, static_cast<Member>(turn % trial.size())});
            trial.finish();
            judge_cost(trial, false, cost, turn);
        }
        if (!judge(trial) || !in_first_group()) return;
        if (trial.quiet()) {
            grade_.uncontended = per_entry(trial);
        } else {
            grade_.notes.emplace_back(
                "Messages keep flowing while nobody wants the lock, so an uncontended entry has no fixed "
                "cost.");
        }
    }

    void saturate(std::size_t rounds_held) {
        if (failed()) return;
        Trial trial = begin();
        trial.saturate(rounds_held);
        // Open requests have had messages but no entry yet. After the last entry, a token may go round.
        if (grade_.uncontended) trial.finish();
        if (judge(trial) && !grade_.contended) grade_.contended = per_entry(trial);
    }

    void run_seeded_until(std::size_t runs) {
        while (grade_.runs < runs && turn_to(groups_[grade_.runs % groups_.size()])) {
            Trial trial = begin();
            run_seeded(trial, effort_.seed * 1'000'000 + ++grade_.runs);
            judge_cost(trial, true);
            judge(trial);
        }
    }

    void run_long() {
        if (!turn_to(groups_.front())) return;
        Trial trial = begin();
        trial.saturate(1, entries_of_long_run);
        if (judge(trial)) grade_.longest_run = trial.entries();
    }

    void search_small_groups(std::size_t requests) {
        for (Submission& group : groups_) {
            if (turn_to(group) && (in_first_group() || group.size() <= largest_searched))
                search(requests, inputs_per_search);
        }
    }

    void search(std::size_t requests, std::size_t inputs) {
        if (failed() || grade_.doubt) return;
        const std::size_t last_input = submission_->inputs() + inputs;
        const auto go_on = [&](const Coverage& /*so far*/) { return submission_->inputs() < last_input; };
        try {
            const Exploration found = explore(
                *submission_, {.requests = requests, .max_states = effort_.max_states, .go_on = go_on});
            if (found.fault) return confirm(found);
            std::erase_if(grade_.searches, [&](const Grade::Searched& shorter) {
                return shorter.nodes == submission_->size() && shorter.requests == requests;
            });
            grade_.searches.push_back({submission_->size(), requests, found.coverage});
        } catch (const Nondeterministic& nondeterministic) {
            grade_.doubt = fmt::format(
                "Node {} answered the same inputs in two ways, so there is no search through every order. "
                "Does it use random numbers or the time, or keep something across `init`?",
                raw(nondeterministic.node));
        }
    }

    // The search has no transcript, so its schedule is run again.
    void confirm(const Exploration& found) {
        fail(*found.fault,
             found.misconduct.empty() ? "The search through every order found it." : found.misconduct);
        if (judge(replay(found.schedule))) note_unrepeatable();
    }

    Trial replay(const Schedule& schedule) {
        Trial trial = begin();
        for (const Move& move : schedule) trial.make(move);
        trial.finish();
        return trial;
    }

    void out_of_time(bool enough_for_a_pass) {
        if (failed()) return;
        std::size_t inputs = 0;
        for (const Submission& group : groups_) inputs += group.inputs();
        const std::string fact =
            fmt::format("In {} it answered {}", approximately(effort_.duration), counted(inputs, "input"));
        if (enough_for_a_pass) {
            grade_.notes.push_back(fact + ", and the grading stopped there. --duration allows more.");
        } else {
            fail(Fault::slow, fact + ", too few to judge it. Does it sleep? --duration allows more.");
        }
    }

    void note_unrepeatable() {
        grade_.notes.emplace_back(
            "This did not happen again with the same schedule. Does `init` reset everything? Does the "
            "program use random numbers or the time?");
    }

    Grade::Counterexample explain() {
        const Fault fault = failing_->verdict()->fault;
        std::vector<std::string> errors = submission_->errors(failing_->steps().back().input.to);
        submission_->set_deadline(host_instant() + effort_.duration / 4);
        try {
            // Each repeat of a hang would take a time-out, and a shorter schedule would not starve anybody.
            // A cost is judged only of a whole run.
            if (fault != Fault::hang && fault != Fault::starvation && fault != Fault::cost) {
                submission_->stop();
                if (try_instead(failing_->schedule(), true)) {
                    shrink();
                    if (try_instead(failing_->schedule(), true))
                        errors = submission_->errors(failing_->steps().back().input.to);
                } else {
                    note_unrepeatable();
                }
            }
        } catch (const OutOfTime&) {
            grade_.notes.emplace_back("There was no time to shrink this further.");
        }
        return {*failing_->verdict(), trace_of(*failing_), errors, inputs_of(*failing_)};
    }

    bool try_instead(const Schedule& schedule, bool even_if_no_shorter = false) {
        const Trial trial = replay(schedule);
        return trial.verdict() && trial.verdict()->fault == failing_->verdict()->fault &&
               (even_if_no_shorter || trial.telling_steps() < failing_->telling_steps()) && !judge(trial);
    }

    // Delta debugging (Zeller and Hildebrandt 2002). A move that has become impossible is passed over.
    void shrink() {
        const std::size_t last_input = submission_->inputs() + inputs_to_shrink;
        for (std::size_t before = SIZE_MAX; failing_->telling_steps() < before;) {
            before = failing_->telling_steps();
            for (std::size_t chunk = failing_->schedule().size(); chunk > 0;
                 chunk = chunk > 6 ? chunk / 2 : chunk - 1) {
                for (std::size_t at = 0; at + chunk <= failing_->schedule().size();) {
                    if (submission_->inputs() > last_input) return;
                    Schedule shorter = failing_->schedule();
                    const auto first = shorter.begin() + static_cast<std::ptrdiff_t>(at);
                    shorter.erase(first, first + static_cast<std::ptrdiff_t>(chunk));
                    if (!try_instead(shorter)) at += chunk > 6 ? chunk : 1;
                }
            }
        }
    }

    const Effort& effort_;
    std::deque<Submission> groups_;
    Submission* submission_{};  // the present one of those
    std::optional<Trial> failing_;
    Grade grade_;
};

}  // namespace

Grade grade(const Program& program, const Effort& effort) {
    return Grader{program, effort}.run();
}

}  // namespace raa::lab
