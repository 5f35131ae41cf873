// The language of scripts, which docs/course/lab.md describes.
#pragma once

#include "common/error.hpp"
#include "node/lab/stage/process.hpp"

namespace raa::lab {

inline constexpr std::size_t longest_script = 1U << 20U;  // bytes

enum class Action : std::uint8_t {
    request,
    release,
    cancel,
    reenter,
    deliver,
    overtake,
    lose,
    clock,
    crash,
    evict,
    restart,
    meet,
    join,
    event,
    send,
    cut,
    checkpoint,
    advance,
    read,
    await,
    expect
};
constexpr auto names(Action /*unused*/) {
    return name_list("request", "release", "cancel", "reenter", "deliver", "overtake", "lose", "clock",
                     "crash", "evict", "restart", "meet", "join", "event", "send", "cut", "checkpoint",
                     "advance", "read", "await", "expect");
}

enum class Claim : std::uint8_t {
    holds,
    waits,
    idle,
    clock,
    queue,
    messages,
    settled,
    deadlock,
    progress,
    order,
    before,
    concurrent,
    consistent,
    inconsistent,
    count,
    knows
};
constexpr auto names(Claim /*unused*/) {
    return name_list("holds", "waits", "idle", "clock", "queue", "messages", "settled", "deadlock",
                     "progress", "order", "before", "concurrent", "consistent", "inconsistent", "count",
                     "knows");
}

struct Command {
    Action action{};
    Claim claim{};              // of `expect`
    std::vector<Member> nodes;  // none in `deliver all` and `expect holds nobody`
    std::uint64_t number{};     // a clock, a count, or a message's place on its link, from 1
    std::string kind;           // that the message must be of, in lower case; empty for any
    LockRequest request{std::string{default_lock}};
    std::vector<std::string> names;  // of events, of a message, or of an eventcount
    std::string event_name;          // after `as`

    std::string text;
    std::string comment;
    std::size_t line{};

    [[nodiscard]] bool delivers_all() const { return action == Action::deliver && nodes.empty(); }
};

// A line that makes no sense, or that cannot happen now.
inline Failure wrong_line(const std::string& why) {
    return {ExitCode::damaged, why};
}

// The same, with its place.
Failure at_line(std::string_view file, std::size_t line, const Failure& failure);

struct Script {
    Setup setup;
    std::vector<Command> commands;

    // Returns a line's command. A line of the header changes `setup`, and is wrong once there are commands.
    std::optional<Command> read(std::string_view line);

    [[nodiscard]] std::string text() const;
};

// Starts from `setup`. Throws at_line().
Script parse_script(std::string_view text, std::string_view file, const Setup& setup = {});

Command parse_command(const Setup& setup, std::string_view line);

// Each command's form, a line each.
std::string command_forms();

}  // namespace raa::lab
