#include "common/net/guest.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <filesystem>

namespace raa::net {
namespace {

// Five for ZeroMQ's context and its threads, and four for a connection.
constexpr int descriptors_for_zeromq = 9;

std::mutex stand_ins_mutex;

}  // namespace

Guest::Guest() : alone_{stand_ins_mutex} {
    for (int spare = 0; spare < descriptors_for_zeromq;) {
        const Descriptor& made = stand_ins_.emplace_back(eventfd(0, EFD_CLOEXEC));
        if (!made) throw out_of_descriptors();
        if (made.get() > STDERR_FILENO) ++spare;
    }
    std::erase_if(stand_ins_, [](const Descriptor& it) { return it.get() > STDERR_FILENO; });
    if (stand_ins_.empty()) alone_.unlock();
}

void close_inherited_connections() {
    std::error_code error;
    for (std::filesystem::directory_iterator open{"/proc/self/fd", error}; open != end(open);
         open.increment(error)) {
        const int number = std::stoi(open->path().filename());
        int bytes = 0;
        socklen_t size = sizeof bytes;
        // The kernel doubles what it is given.
        if (getsockopt(number, SOL_SOCKET, SO_SNDBUF, &bytes, &size) == 0 &&
            bytes == 2 * client_send_buffer_bytes)
            close(number);
    }
}

}  // namespace raa::net
