// raa checkpoint: have every node write its state at one logical time.
#include <fmt/core.h>

#include "node/cli/client_commands.hpp"
#include "node/client/channel.hpp"

namespace raa::cli {

int checkpoint_command(Words words) {
    Arguments arguments{"raa checkpoint", "Usage: raa checkpoint take [--at LOGICAL_TIME]\n"};
    std::optional<LamportTime> at;
    arguments.option("", {"at"}, [&](const char* text) {
        at = static_cast<LamportTime>(arguments.integer(text, "a logical time", 0, limits::checkpoint_time));
    });
    if (arguments.parse(words) != std::vector<std::string>{"take"}) throw arguments.misuse("say take");
    Channel channel{arguments.node(), "raa checkpoint take"};
    fmt::print("{}\n", expect<call::Value>(channel.call(call::Checkpoint{.at = at})).value);
    return 0;
}

}  // namespace raa::cli
