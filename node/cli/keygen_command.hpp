#pragma once

#include "common/options/command_line.hpp"

namespace raa::cli {

// `raa keygen`. Throws Failure.
void keygen_command(Words words);

}  // namespace raa::cli
