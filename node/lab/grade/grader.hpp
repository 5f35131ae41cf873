// Puts a submission through its schedules, and shrinks the first that fails.
#pragma once

#include "node/lab/grade/submission.hpp"
#include "node/lab/grade/trial.hpp"
#include "node/lab/search/search.hpp"

namespace raa::lab {

struct Effort {
    std::size_t runs = 1'000;  // seeded
    std::size_t seed = 1;
    std::size_t max_states = 200'000;  // of each search
    Duration duration = std::chrono::seconds{20};
};

struct Grade {
    struct Counterexample {
        Misconduct verdict;
        Trace trace;                      // with no steps, if there are none to show
        std::vector<std::string> errors;  // the stderr of the node that moved last
    };
    struct Searched {
        std::size_t requests{};
        Coverage coverage;
    };

    std::optional<Counterexample> failure;
    // Messages per entry, where they could be measured.
    std::optional<double> uncontended;
    std::optional<double> contended;
    std::vector<Searched> searches;
    std::size_t runs{};
    std::vector<std::string> notes;
};

Grade grade(Submission& submission, const Effort& effort);

}  // namespace raa::lab
