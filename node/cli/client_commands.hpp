// What the commands that talk to a node share.
#pragma once

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/cli/commands.hpp"
#include "node/cli/helpers.hpp"
#include "node/client/channel.hpp"
#include "node/client/errors.hpp"
#include "node/show/claims.hpp"

namespace raa::cli {

// One line on stderr. A failure to write it changes nothing.
void say(std::string_view line);

// With --node and --key-file built in.
class ClientLine : public CommandLine {
public:
    ClientLine(std::string command, std::string_view help)
        : CommandLine{std::move(command), help, Syntax::flock} {
        option("--node", "NODE",
               "this host's PORT or SOCKET (default: $RAA_NODE, or 1234); with a key, any members' "
               "HOST:PORT,...",
               node_);
        option("--key-file", "FILE", "a remote client's key (default: $RAA_KEY_FILE)", key_file_);
    }

    [[nodiscard]] Destination node() const { return destination_of(node_, key_file_, start_bridge_process); }

private:
    std::optional<std::string> node_;
    std::optional<std::string> key_file_;
};

// The node's status. It asks about the empty name, which no lock has, so that the members need not list all
// of theirs.
inline call::Status glance(Channel& channel) {
    return expect<call::Status>(channel.call(call::Inspect{.lock = ""}));
}

}  // namespace raa::cli
