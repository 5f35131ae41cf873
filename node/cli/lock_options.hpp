// What `raa lock` and `raa once` share: their options, and running a job once the lock is held.
#pragma once

#include "node/cli/client_commands.hpp"
#include "node/job/job.hpp"

namespace raa::cli {

struct LockOptions {
    std::string name;  // as it was given; `acquire` is for another lock if an enclosing hold has this one
    call::Acquire acquire;
    std::vector<std::string> spellings;  // all the names of acquire.lock
    std::vector<std::string> also;
    std::vector<std::string> command;
    std::optional<std::string> shell_line;
    JobBounds bounds;
    std::optional<Duration> lease;
    int conflict_code = 1;
    bool show_command{};
    bool verbose{};

    [[nodiscard]] std::string shown() const;  // in `raa status`
};

// Declares -n, -w, -E and --label, which `raa acquire` has too.
void add_queue_options(CommandLine& line, std::optional<Duration>& wait, int& conflict_code,
                       Remarks& remarks);

// Declares the options that both commands have, after the caller has declared its own, and parses the line.
void parse_lock_options(CommandLine& line, Words words, LockOptions& options);

// With the lock held and the job about to start: an exit code in its place, or that the hold has gone bad.
struct Intercepted {
    std::optional<int> code;
};
using BeforeJob = std::function<std::optional<Intercepted>(Job&)>;

// Returns the exit code.
int run_under_lock(Channel& channel, LockOptions options, Words words, const BeforeJob& before = {});

}  // namespace raa::cli
