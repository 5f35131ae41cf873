// What `--node` and `--key-file` name: this host's node, or nodes to be reached with a key.
#pragma once

#include <variant>

#include "node/client/dial.hpp"
#include "node/client/tunnel.hpp"

namespace raa {

using Destination = std::variant<LocalNode, RemoteNodes>;

// What is not given comes from RAA_NODE and RAA_KEY_FILE. Throws Failure.
Destination destination_of(std::optional<std::string> node, const std::optional<std::string>& key_file,
                           StartBridge start_bridge);

}  // namespace raa
