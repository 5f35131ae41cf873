// What a run is made of: its nodes, their algorithm, and the rules that are left out.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/types.hpp"

namespace raa::lab {

enum class Rule : std::uint8_t { tie_break, clock_update, fifo, inquire };
constexpr auto names(Rule /*unused*/) {
    return name_list("tie-break", "clock-update", "fifo", "inquire");
}

// Whether a clock ticks before an event takes its time from it, or after.
enum class Tick : std::uint8_t { before, after };
constexpr auto names(Tick /*unused*/) {
    return name_list("before", "after");
}

inline constexpr std::size_t most_nodes = 26;

std::vector<std::string> lettered_nodes(std::size_t count);

struct Setup {
    std::vector<std::string> nodes = lettered_nodes(3);  // in the order that breaks ties
    Algorithm algorithm = Algorithm::ricart_agrawala;
    std::set<Rule> without;
    std::string title;
    Tick tick{};

    [[nodiscard]] const std::string& name(Member node) const { return nodes.at(raw(node)); }
    [[nodiscard]] std::vector<Member> members() const;
    [[nodiscard]] bool has(Rule rule) const { return !without.contains(rule); }
    [[nodiscard]] bool votes() const {
        return algorithm == Algorithm::maekawa || algorithm == Algorithm::central;
    }
    [[nodiscard]] bool shows_vectors() const { return algorithm == Algorithm::none; }
    [[nodiscard]] bool grants_in_stamp_order() const {
        return algorithm == Algorithm::ricart_agrawala || algorithm == Algorithm::lamport;
    }
    // A stamp's place in that order, which ties share if nothing breaks them.
    [[nodiscard]] std::uint64_t rank(Stamp stamp) const {
        return raw(stamp.time) * most_nodes + (has(Rule::tie_break) ? raw(stamp.by.member) : 0U);
    }

    [[nodiscard]] std::string describe() const;  // "lamport without fifo, 3 nodes"
};

// Of a line of a script, or a list in an option: blanks, commas and arrows separate them.
std::vector<std::string> words_of(std::string_view text);

// These throw Failure{usage}.
Algorithm parse_algorithm(std::string_view text);
std::set<Rule> parse_rules(std::string_view text);

}  // namespace raa::lab
