// What needs ZeroMQ is in a module, as loading that and all that it needs takes longer than a whole local
// `raa lock`.
#pragma once

#include "node/client/tunnel.hpp"

namespace raa::cli {

void* module_entry(const char* name);  // throws Failure

// A StartBridge. The process outlives neither its line nor a short goodbye.
std::unique_ptr<Line> start_bridge_process(const net::ClientKeyFile& key);

}  // namespace raa::cli
