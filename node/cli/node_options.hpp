#pragma once

#include "node/cli/node_arguments.hpp"
#include "node/server/server.hpp"

namespace raa::cli {

// Checks that the options fit together, fills in those that depend on others, and reads the secret. Throws
// Failure.
server::Options node_options(const NodeArguments& typed);

}  // namespace raa::cli
