#include "node/lab/grade/assignment.hpp"

#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

struct Range {
    std::size_t least{};
    std::size_t most{};
    std::string_view formula;
};

// Of the messages for one entry.
Range range_of(Assignment assignment, std::size_t nodes, bool contended) {
    const std::size_t others = nodes - 1;
    if (assignment == Assignment::ricart_agrawala) return {2 * others, 2 * others, "2(N-1)"};
    // The paper lets a node leave out an acknowledgement if it has sent a later message already.
    if (assignment == Assignment::lamport) return {(contended ? 2 : 3) * others, 3 * others, "3(N-1)"};
    // A projective plane has the smallest quorums. A row and a column of a grid are the usual simpler choice.
    std::size_t plane = 1;
    while (plane * (plane - 1) + 1 < nodes) ++plane;
    std::size_t side = 1;
    while (side * side < nodes) ++side;
    return {3 * (plane - 1), contended ? SIZE_MAX : 3 * (2 * side - 2), "3(K-1), for a quorum of K"};
}

}  // namespace

std::optional<std::string> wrong_cost(Assignment assignment, const Traffic& traffic) {
    const auto [least, most, formula] = range_of(assignment, traffic.nodes, traffic.contended);
    const bool in_threes =
        assignment != Assignment::maekawa || traffic.contended || traffic.messages % 3 == 0;
    const bool in_range = traffic.messages >= least * traffic.entries &&
                          (most == SIZE_MAX || traffic.messages <= most * traffic.entries);
    if (!traffic.endless && (traffic.entries == 0 || (in_range && in_threes))) return std::nullopt;
    const std::string found = traffic.endless
                                  ? "Messages keep flowing while nobody wants the lock"
                                  : fmt::format("{} took {}",
                                                traffic.contended ? fmt::format("{} entries", traffic.entries)
                                                                  : "An uncontended entry",
                                                counted(traffic.messages, "message"));
    const std::string allowed = least == most      ? std::to_string(least)
                                : most == SIZE_MAX ? fmt::format("at least {}", least)
                                                   : fmt::format("{} to {}", least, most);
    return fmt::format("{}. With {}, {} sends {} for each entry: {}.", found, counted(traffic.nodes, "node"),
                       name_of(assignment), allowed, formula);
}

}  // namespace raa::lab
