// What the grader is asked to do, and what it finds.
#pragma once

#include "common/clock/time.hpp"
#include "node/lab/grade/assignment.hpp"
#include "node/lab/search/search.hpp"
#include "node/lab/view/trace.hpp"

namespace raa::lab {

struct Effort {
    std::vector<std::size_t> groups;  // their sizes; the first gets the most schedules
    std::optional<Assignment> assignment;
    std::size_t runs = 1'000;  // seeded, for all the groups together
    std::size_t seed = 1;
    std::size_t max_states = 200'000;            // of each search
    Duration timeout = std::chrono::seconds{5};  // for one answer
    Duration duration{};                         // for all the schedules, or the live run
};

enum class Verdict : std::uint8_t { pass, fail, incomplete };
constexpr auto names(Verdict /*unused*/) {
    return name_list("pass", "fail", "incomplete");
}

struct Grade {
    struct Counterexample {
        Misconduct verdict;
        Trace trace;                      // with no steps, if there are none to show
        std::vector<std::string> errors;  // the stderr of the node that moved last
        std::vector<std::string> inputs;  // for each node, all the lines that it read
    };
    struct Searched {
        std::size_t nodes{};
        std::size_t requests{};
        Coverage coverage;
    };

    std::size_t nodes{};  // of the group that failed, or else of the first
    std::optional<Counterexample> failure;
    std::optional<std::string> doubt;  // why it does not pass, although no fault was found
    // Messages per entry in the first group, where they could be measured.
    std::optional<double> uncontended;
    std::optional<double> contended;
    std::vector<Searched> searches;
    std::size_t runs{};
    std::size_t longest_run{};         // in entries
    std::vector<std::size_t> entries;  // of each node, in a live run
    std::vector<std::string> notes;

    [[nodiscard]] Verdict verdict() const {
        return failure ? Verdict::fail : doubt ? Verdict::incomplete : Verdict::pass;
    }
};

}  // namespace raa::lab
