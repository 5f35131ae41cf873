#pragma once

#include "node/cli/node_arguments.hpp"
#include "node/server/server.hpp"

namespace raa::cli {

// Checks every value, fills in the defaults, and reads the secret. Throws Failure.
server::Options node_options(const NodeArguments& typed);

bool wants_json_log(const NodeArguments& typed);

}  // namespace raa::cli
