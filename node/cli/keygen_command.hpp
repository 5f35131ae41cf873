#pragma once

#include "common/text/arguments.hpp"

namespace raa::cli {

// `raa keygen`. It takes the whole line, and throws Failure.
void keygen_command(Words words);

}  // namespace raa::cli
