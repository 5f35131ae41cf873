// A node's command line and its --config file, as they were typed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/text/arguments.hpp"

namespace raa::cli {

struct NodeArguments {
    using Text = std::optional<std::string>;

    std::vector<std::string> words;  // all of it, from the program's name on
    bool serve{};
    Text config;
    bool check{};
    std::vector<std::string> peers;
    Text listen, join, nodes, algorithm, hold, rest, name, group, advertise, events, lease, patience;
    Text socket, socket_group, state_dir, secret_file, also_secret_file, clock_offset, clock_drift;
    Text clients, history_size, metrics, log_format;
    Text delay, jitter, min_delay;
    bool no_retention{}, new_group{}, ephemeral{}, insecure{}, verbose{}, quiet{};

    // The same line with one option set, for an error to suggest. `letter` is its short form, if it has one.
    [[nodiscard]] std::string line_with(std::string_view option, std::string_view value,
                                        std::string_view letter = "") const;
};

// It takes the whole line, and throws as Arguments::parse does.
NodeArguments parse_node_line(Words words);

}  // namespace raa::cli
