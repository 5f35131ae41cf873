// Breadth-first search through every order of requests, deliveries and releases. The first fault that it
// finds therefore has a shortest schedule.
#pragma once

#include <functional>
#include <optional>

#include "node/lab/search/nodes.hpp"

namespace raa::lab {

struct Coverage {
    std::size_t states{};
    std::size_t depth{};  // every schedule of this many steps has been tried
    bool complete{};
};

struct Scope {
    std::size_t requests = 1;  // the most that a node makes
    bool fifo = true;
    std::size_t max_states{};
    // Asked before each state is expanded; false stops the search.
    std::function<bool(const Coverage&)> go_on;
    // Given a schedule for each state in which nothing more can happen.
    std::function<void(const Schedule&)> on_end;
};

struct Exploration {
    Coverage coverage;
    std::optional<Fault> fault;
    Schedule schedule;
    std::string misconduct;  // its text, if the fault is a Misconduct that a node threw
};

// Throws Nondeterministic. Misconduct is a fault, with the schedule that provoked it.
Exploration explore(Nodes& nodes, const Scope& scope);

}  // namespace raa::lab
