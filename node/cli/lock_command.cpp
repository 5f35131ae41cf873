// raa lock: wait for the lock, and run a job under it.
#include <fmt/format.h>

#include <cstdlib>

#include "common/text/text.hpp"
#include "node/cli/deadlocks.hpp"
#include "node/cli/lock_options.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/cli/nesting.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view lock_help =
    R"(Run a command under a lock of the whole group, as flock does on one host.

Usage: raa lock [OPTIONS] NAME [--] COMMAND [ARG...]
       raa lock [OPTIONS] NAME -c 'SHELL LINE'

{options}

The same NAME is the same lock on every host. If it starts with /, ./ or ../, ends in .lock, or is
an existing regular file, it also keeps out the other spellings of that path.

The command gets RAA_LOCK, and the fencing token in RAA_TOKEN. It inherits a descriptor, and the lock
is kept until every process has closed that. If the lock cannot be renewed, the command and its
descendants get TERM and then KILL, before anybody else can have it.

Exit code: the command's, or 128 + the signal that ended it; 126 or 127 if it could not be run;
64 wrong usage; 65 a damaged key file; 69 no node, or no majority; 74 the system refused a
process; 75 the lock was lost or broken; 77 no permission.

Examples:
  raa lock migrate ./migrate.sh                  wait for the lock, however long
  raa lock --limit 2 reindex ./reindex.sh        two hosts at a time
  raa lock -s -w 30s catalog -c 'cat *.csv'      one of many readers
)";

// In place of this process, since the enclosing `raa lock` supervises it.
[[noreturn]] void run_at_once(const LockOptions& options, Token token) {
    setenv("RAA_LOCK", options.name.c_str(), 1);
    setenv("RAA_TOKEN", std::to_string(raw(token)).c_str(), 1);
    std::vector<char*> argv = arguments_of(options.command);
    uncatch_fatal_signals();
    execvp(argv.front(), argv.data());
    throw cannot_run(options.command.front(), errno);
}

// The enclosing hold of a lock, if there is one. Throws if it is too weak for this command.
std::optional<Claim> covering_claim(Channel& channel, const std::string& lock, bool exclusive,
                                    bool needs_slot) {
    std::optional<Claim> claim = enclosing_claim(channel, lock);
    if (!claim || claim->mode == Mode::exclusive ||
        (!exclusive && (!needs_slot || claim->client->remarks.slot)))
        return claim;
    throw Failure{ExitCode::usage,
                  fmt::format("an enclosing `raa lock` only shares {}; have that one take it exclusively",
                              quote(lock))};
}

// Leaves out the locks that enclosing holds have. Runs the command if that is all of them. An enclosing hold
// may have a path under one spelling only, and the other must still be taken.
void pass_enclosed(Channel& channel, LockOptions& options) {
    call::Acquire& acquire = options.acquire;
    const bool semaphore = acquire.remarks.limit.has_value();
    const bool exclusive = acquire.mode == Mode::exclusive;
    Token token{};
    std::erase_if(options.also, [&](const std::string& lock) {
        const std::optional<Claim> claim = covering_claim(channel, lock, exclusive, false);
        if (claim) token = std::max(token, *claim->token);
        return claim.has_value();
    });

    const auto covering = [&](const std::string& lock) {
        return covering_claim(channel, lock, exclusive && !semaphore, semaphore);
    };
    const std::string path = options.spellings.back();
    const std::optional<Claim> own = covering(path);
    const bool has_text = path == options.name ? own.has_value() : covering(options.name).has_value();
    if (own) {
        // An exclusive hold keeps the semaphore's other callers out, so every slot is free.
        const std::optional<std::uint8_t> slot = own->client->remarks.slot;
        if (slot || semaphore) setenv("RAA_SLOT", std::to_string(slot.value_or(1)).c_str(), 1);
        // Not for a semaphore: those who wait for the enclosing hold may have all the slots of the text.
        if (!has_text && !semaphore) options.also.push_back(options.name);
        if (options.also.empty()) run_at_once(options, std::max(token, *own->token));
        acquire.remarks.limit.reset();
    } else if (!has_text) {
        return;
    }
    acquire.lock = own ? options.also.back() : path;
    options.spellings = {acquire.lock};
}

}  // namespace

int lock_command(Words words) {
    ClientLine line{"raa lock", lock_help};
    LockOptions options;
    call::Acquire& acquire = options.acquire;
    std::vector<std::string> others;
    bool reentrant = false;
    line.flag("-x,-e,--exclusive", "hold it alone (the default)", [&] { acquire.mode = Mode::exclusive; });
    line.flag("-s,--shared", "hold it with other shared holders", [&] { acquire.mode = Mode::shared; });
    line.option("--at-least", "D", "keep the lock until D after the grant, though the command ends sooner",
                acquire.at_least, parse_duration);
    line.option("--limit", "K", "be one of at most K holders, with its number in RAA_SLOT",
                acquire.remarks.limit, integer_from<std::uint8_t>(1, limits::slots));
    line.option("--also", "NAME", "take this lock too, in an order that cannot deadlock",
                [&](const std::string& name) { others.push_back(name); });
    line.flag("--reentrant", "run at once if an enclosing `raa lock` holds it", reentrant);
    parse_lock_options(line, words, options);
    if (acquire.remarks.limit && acquire.mode == Mode::shared)
        throw line.misuse(
            "--limit already lets several in, and -s would let in any number; give one of them");
    if (others.size() >= limits::locks_together)
        throw line.misuse(
            fmt::format("a job takes at most {} locks together; give fewer", limits::locks_together));
    for (const std::string& name : others) check_name(name, "a lock name");

    Channel channel{line.node(), options.shown(), say_deadlock, options.lease};
    options.spellings = spellings_of(channel, options.name);
    for (const std::string& name : others)
        std::ranges::copy(spellings_of(channel, name), std::back_inserter(options.also));
    if (reentrant) pass_enclosed(channel, options);
    return run_under_lock(channel, options, words);
}

}  // namespace raa::cli
