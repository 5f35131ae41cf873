// The table of the commands that talk to a node. The command NAME is the function NAME_command,
// which returns its exit code or throws Failure. `raa --help`, the man page and completion
// follow this table.
#pragma once

#include "common/options/command_line.hpp"

#define RAA_CLIENT_COMMANDS(COMMAND)                                        \
    COMMAND(lock, "run a command under a lock, like flock")                 \
    COMMAND(once, "run it once a day, whichever hosts ask")                 \
    COMMAND(jobs, "how those runs went")                                    \
    COMMAND(acquire, "take a hold that outlives this process")              \
    COMMAND(renew, "start such a hold's TTL again")                         \
    COMMAND(release, "end such a hold")                                     \
    COMMAND(break, "end somebody's hold")                                   \
    COMMAND(status, "members, holders and waiters")                         \
    COMMAND(history, "who held what, and how it ended")                     \
    COMMAND(drain, "grant nothing new here, and wait for the holds to end") \
    COMMAND(member, "list, add, remove or replace members")                 \
    COMMAND(eventcount, "advance, read or await an eventcount")             \
    COMMAND(checkpoint, "take or verify a checkpoint of the whole group")

namespace raa::cli {

#define RAA_DECLARE(name, summary) int name##_command(Words words);
RAA_CLIENT_COMMANDS(RAA_DECLARE)

struct Command {
    std::string_view name;
    std::string_view summary;
};

#define RAA_DESCRIBE(name, summary) Command{#name, summary},
inline constexpr std::array all_commands{
    Command{"serve", "a node that only serves clients"},
    RAA_CLIENT_COMMANDS(RAA_DESCRIBE)  //
    Command{"keygen", "write a new secret for a group, or with --client a client's key"}};

}  // namespace raa::cli
