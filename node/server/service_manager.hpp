// What a node tells systemd, under Type=notify.
#pragma once

namespace raa::server {

// The node is up once it listens. Waiting until it grants would hang the boot of a host whose peers are down.
// Does nothing without $NOTIFY_SOCKET. False, with errno set, if the message could not be sent.
[[nodiscard]] bool notify_started();

}  // namespace raa::server
