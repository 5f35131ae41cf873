// The commands that talk to a node. Each returns its exit code, or throws Failure.
#pragma once

#include "common/text/arguments.hpp"
#include "common/text/text.hpp"
#include "node/cli/helpers.hpp"
#include "node/client/channel.hpp"
#include "node/client/errors.hpp"

namespace raa::cli {

// One line on stderr. A failure to write it changes nothing.
void say(std::string_view line);

// With --node and --key-file built in.
class ClientArguments : public Arguments {
public:
    ClientArguments(std::string command, std::string_view help)
        : Arguments{std::move(command), std::string{help}, Syntax::flock} {
        option("", {"node"}, node_);
        option("", {"key-file"}, key_file_);
    }

    [[nodiscard]] Destination node() const { return destination_of(node_, key_file_, start_bridge_process); }

private:
    std::optional<std::string> node_;
    std::optional<std::string> key_file_;
};

int lock_command(Words words);
int once_command(Words words);
int break_command(Words words);
int status_command(Words words);
int history_command(Words words);
int drain_command(Words words);
int member_command(Words words);
int eventcount_command(Words words);
int checkpoint_command(Words words);

// It names a lock so that the members need not list all of theirs.
inline call::Status glance(Channel& channel) {
    return expect<call::Status>(channel.call(call::Inspect{.lock = "raa status"}));
}

// A drained node says that it is ready, and that it is draining.
inline bool grants(const call::Status& status) {
    return status.readiness == Readiness::ready && !status.draining.value_or(false);
}

}  // namespace raa::cli
