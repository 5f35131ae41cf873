// The protocol is one datagram; see sd_notify(3). Installing libsystemd's headers would upgrade the init
// system of a host that only builds raa.
#include "node/server/service_manager.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "common/net/descriptor.hpp"

namespace raa::server {

bool notify_started() {
    const char* variable = std::getenv("NOTIFY_SOCKET");
    if (variable == nullptr || *variable == '\0') return true;

    sockaddr_un address{.sun_family = AF_UNIX};
    const std::size_t length = std::string_view{variable}.copy(address.sun_path, sizeof address.sun_path);
    if (address.sun_path[0] == '@') address.sun_path[0] = '\0';  // the abstract namespace

    constexpr std::string_view message = "READY=1";
    const Descriptor manager{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    return sendto(manager.get(), message.data(), message.size(), 0,
                  reinterpret_cast<const sockaddr*>(&address),
                  static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length)) >= 0;
}

}  // namespace raa::server
