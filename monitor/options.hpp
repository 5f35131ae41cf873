// raa-monitor's command line.
#pragma once

#include <optional>

#include "common/clock/time.hpp"
#include "common/options/command_line.hpp"
#include "common/protocol/address.hpp"

namespace raa::monitor {

enum class Format : std::uint8_t { dashboard, plain, json, sentences };

struct Options {
    std::vector<Address> nodes;
    Format format{};
    bool verbose{};
    std::optional<Duration> duration;
    std::optional<std::uint64_t> entries;
    std::optional<std::string> lock;
    std::optional<std::string> record;
    std::optional<std::string> replay;
    std::optional<std::string> html;
    std::optional<std::string> shiviz;
    std::optional<Address> metrics;
    std::optional<std::string> secret_file;
    std::optional<std::string> also_secret_file;
    std::optional<std::string> key_file;
    bool insecure{};

    // Whether the nodes are to publish their messages too.
    [[nodiscard]] bool trace() const {
        return verbose || format == Format::sentences || record || html || shiviz;
    }
};

Options parse_options(Words words);  // throws Answered or Failure

}  // namespace raa::monitor
