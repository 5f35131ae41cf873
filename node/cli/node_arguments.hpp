// A node's options, each checked by itself. node_options.hpp checks how they fit together.
#pragma once

#include "common/options/command_line.hpp"
#include "node/server/server.hpp"

namespace raa::cli {

struct NodeArguments {
    std::vector<std::string> words;    // the command line, from the program's name on
    std::vector<std::string> sources;  // the variables and the file that set options too
    bool serve{};
    bool check{};

    server::Options options;  // with those that need no other option; the rest follow
    std::optional<Address> listen, advertise;
    std::vector<std::string> peers;
    std::optional<std::string> join;
    std::optional<Duration> hold, rest;
    std::optional<std::uint16_t> events;
    std::optional<std::uint64_t> history_bytes;
    std::optional<std::string> secret_file, also_secret_file;
    std::optional<net::Endpoint> http;
    std::optional<std::string> tls_cert, tls_key;
    bool http_behind_proxy{};
    bool no_retention{}, ephemeral{}, insecure{}, verbose{}, quiet{};

    // The same line with one option set, for an error to suggest. `letter` is its short form, if it has one.
    [[nodiscard]] std::string line_with(std::string_view option, std::string_view value,
                                        std::string_view letter = "") const;
};

// Throws Answered or Failure. It sets the log's format before any other option, so that the caller can report
// their errors in it.
void parse_node_line(Words words, NodeArguments& typed);

}  // namespace raa::cli
