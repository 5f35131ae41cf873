// `raa serve --check`.
#pragma once

#include "node/server/server.hpp"

namespace raa::cli {

// Throws the Failure that a start would, as far as that can be told beside a live node: it binds, locks and
// writes nothing. Otherwise it prints what the node would be.
void check_node(const server::Options& options);

}  // namespace raa::cli
