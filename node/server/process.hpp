// The process around the event loop: its signals and its descriptors.
#pragma once

#include "common/net/descriptor.hpp"

namespace raa::server {

// Call it before any thread starts, since threads inherit the signal mask. The descriptor that it returns
// becomes readable when the node is asked to stop.
Descriptor prepare_process();

int take_signal(const Descriptor& signals);  // the number of the last of those that are pending

}  // namespace raa::server
