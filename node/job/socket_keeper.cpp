#include "node/job/socket_keeper.hpp"

#include <cstring>
#include <system_error>
#include <utility>

namespace raa::cli {

void SocketKeeper::keep(int socket) {
    char byte = 0;
    iovec content{&byte, sizeof byte};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof socket)> control{};
    msghdr message{.msg_iov = &content,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof socket);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &socket, sizeof socket);
    if (sendmsg(line_.first.get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        throw std::system_error{errno, std::generic_category()};
    if (std::exchange(keeps_one_, true))
        line_.second.take<char>();  // which closes the socket that came with it
}

}  // namespace raa::cli
