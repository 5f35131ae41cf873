// A run as it is shown. Both a cluster of shipped algorithms and a student's programs leave one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/types.hpp"

namespace raa::lab {

enum class Phase : std::uint8_t { idle, waiting, holding, crashed };

struct Trace {
    // Of one node. A student's node shows only its phase.
    struct Status {
        Phase phase{};
        std::string clock;
        std::string state;
        std::string vote;
        std::string queue;
        std::string vector;
        std::string counts;  // the eventcounts that it keeps, or what it knows of them
    };

    // As a rule, one event at one node.
    struct Step {
        std::string command;
        Member node{};
        std::string label;  // a few words, for a diagram
        std::vector<std::string> sentences;
        std::vector<Status> after;
        std::string in_flight;
        std::string alarm;
        bool overlap{};        // after it, conflicting requests hold
        bool is_event = true;  // a loss is not: no node notices it
        std::string time;      // the event's, by the Lamport clock
    };

    enum class Kind : std::uint8_t { request, grant, release, other };

    // `sent` and `ended` are indices of steps.
    struct Arrow {
        Member from{};
        Member to{};
        std::string label;
        Kind kind{};
        std::size_t sent{};
        std::optional<std::size_t> ended;
        bool lost{};
    };

    // A checkpoint's cut moves until every node has saved, so each position says in which steps it holds.
    struct Cut {
        std::string label;
        std::vector<std::size_t> steps_inside;  // of each node: its events are inside up to this many steps
        bool consistent{};
        std::size_t first{};
        std::size_t end = SIZE_MAX;
    };

    std::string title;
    std::string subtitle;
    std::vector<std::string> nodes;
    std::vector<Step> steps;
    std::vector<Arrow> arrows;
    std::vector<Cut> cuts;
    std::string failure;  // of the latest `expect` that was false
};

}  // namespace raa::lab
