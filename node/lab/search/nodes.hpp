// Nodes as black boxes, which answer each input with what they send and whether they enter. The shipped
// algorithms and a student's programs are both driven through this.
#pragma once

#include <string>
#include <vector>

#include "common/types.hpp"

namespace raa::lab {

enum class Stimulus : std::uint8_t { init, request, release, message };
constexpr auto names(Stimulus /*unused*/) {
    return name_list("init", "request", "release", "message");
}

struct Input {
    Stimulus type{};
    Member to{};
    Member from{};  // only a message has a sender and a body
    std::string body;
    auto operator<=>(const Input&) const = default;
};

struct Answer {
    std::vector<Input> sends;
    std::size_t entries{};
    std::uint32_t rank{};  // of the entry, in an order of grants that is promised; else 0
    bool out_of_scope{};   // another search covers the runs in which this input comes now
    bool operator==(const Answer&) const = default;
};

enum class Fault : std::uint8_t {
    overlap,
    stray_entry,
    disorder,
    deadlock,
    livelock,
    starvation,
    hang,
    crash,
    flood,
    junk,
    slow,
    cost,
    no_start
};
constexpr auto names(Fault /*unused*/) {
    return name_list("overlap", "stray-entry", "out-of-order", "deadlock", "livelock", "starvation", "hang",
                     "crash", "flood", "junk", "slow", "message-count", "no-start");
}

// A fault, and what happened in printable words. It is thrown when a node gives no proper answer.
struct Misconduct {
    Fault fault{};
    std::string text;
};

class Nodes {
public:
    virtual ~Nodes() = default;

    [[nodiscard]] virtual std::size_t size() const = 0;
    // `init` resets the node. May throw Misconduct.
    virtual Answer tell(const Input& input) = 0;
    // All that decides the node's further answers; empty if that is not known.
    [[nodiscard]] virtual std::string state(Member /*node*/) const { return ""; }
};

struct Move {
    Stimulus type{};
    Member node{};
    Member from{};
    std::size_t place = 1;  // of the message on its link, oldest first
    bool operator==(const Move&) const = default;
};
using Schedule = std::vector<Move>;

}  // namespace raa::lab
