// The ZeroMQ end of a remote client: it looks names up, dials what it is told to, and carries bytes both
// ways. It decides nothing, and if it stalls, holds end at their deadlines.
//
// The library calls its bridge directly. ZeroMQ does not survive fork(), and `raa lock` forks once it has the
// lock, so the commands have theirs in a process of its own.
#pragma once

#include <memory>

#include "common/net/client_keys.hpp"
#include "node/client/tunnel_packets.hpp"

namespace raa {

// This is a StartBridge. The bridges of a process share ZeroMQ's threads, so make only one at a time.
std::unique_ptr<Line> make_bridge(const net::ClientKeyFile& key);

// Serves the other end of `socket` until that closes. It then waits briefly for the node to read the rest.
void run_bridge(Descriptor socket, const net::ClientKeyFile& key) noexcept;

}  // namespace raa
