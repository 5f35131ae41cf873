// What needs ZeroMQ runs in two helper programs, because loading ZeroMQ takes longer than a whole local
// `raa lock`. raa-node is a node or `raa keygen`. raa-bridge has a remote client's connections; it is a
// program of its own so that such a client does not wait for a node's HTTP server and GnuTLS to load.
#pragma once

#include <span>

#include "node/client/tunnel.hpp"

namespace raa::cli {

// Absolute, or relative to the directory of this program. It is named after the version, so `raa` never runs
// a helper of another version.
extern const char* const helper_directory;

// Replaces this process with raa-node, which gets the same words. Throws Failure.
[[noreturn]] void become_node(std::span<char*> words);

// A StartBridge. The process ends when its line has closed and it has said goodbye to the nodes.
std::unique_ptr<Line> start_bridge_process(const net::ClientKeyFile& key);

// raa-bridge gets its line as this descriptor. The first packet there has the key file's path, a zero byte
// and the key, because a key that came through a pipe cannot be read again.
inline constexpr int bridge_line = 3;

}  // namespace raa::cli
