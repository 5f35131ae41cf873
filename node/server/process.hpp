// The process around the event loop: its signals, its descriptors and its service manager.
#pragma once

#include <cstdint>

#include "common/net/descriptor.hpp"

namespace raa::server {

// Call it before any thread starts, since threads inherit the signal mask. The descriptor that it returns
// becomes readable when the node is asked to stop.
Descriptor prepare_process();

int take_signal(const Descriptor& signals);  // the number of the last of those that are pending

// From the kernel. std::random_device may ask the processor instead, and some processors answer with zeros.
std::uint64_t random_number();

// Changes whenever the host's steady clock may have started again, or been shifted. Empty if that is unknown.
std::string boot_name();

// Tells systemd, under Type=notify, that the node is up. That is once it listens: waiting until it grants
// would hang the boot of a host whose peers are down.
// Does nothing without $NOTIFY_SOCKET. False, with errno set, if the message could not be sent.
[[nodiscard]] bool notify_started();

}  // namespace raa::server
