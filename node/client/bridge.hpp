// The ZeroMQ end of a remote client: it dials the node that it is told to, and carries bytes both ways.
//
// ZeroMQ does not survive fork(), and `raa lock` forks once it has the lock. So this runs apart from the
// Session: in a process of its own for the commands, and on a thread in the library. It decides nothing, and
// if it stalls, holds end at their deadlines.
#pragma once

#include "common/net/client_keys.hpp"
#include "common/net/descriptor.hpp"

namespace raa {

// Until the other end of `line` has closed, and the node has seen what was sent or has had its time.
void run_bridge(Descriptor line, const net::ClientKey& key) noexcept;

}  // namespace raa
