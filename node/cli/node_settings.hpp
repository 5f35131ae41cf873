// A node's settings come from its command line, its environment and its --config file, in that order of
// precedence.
#pragma once

#include "common/options/command_line.hpp"

namespace raa::cli {

const Setting* last_of(std::string_view key, const std::vector<Setting>& settings);  // null if there is none

// Adds what the environment and the file set, and the command line does not. Returns the names of the
// variables and the file that it used. Throws Failure.
std::vector<std::string> add_environment_and_file(std::vector<Setting>& settings, const CommandLine& line);

}  // namespace raa::cli
