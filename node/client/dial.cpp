#include "node/client/dial.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <vector>

#include "common/error.hpp"
#include "common/net/socket_path.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

struct Attempt {
    std::string path;
    Descriptor socket;
    int error{};

    [[nodiscard]] bool nobody_there() const { return error == ENOENT || error == ECONNREFUSED; }
    [[nodiscard]] bool denied() const { return error == EACCES || error == EPERM; }
};

Attempt connect_to(const std::string& path) {
    Descriptor socket =
        above_standard_streams(Descriptor{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)});
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (!socket || connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        const int error = errno;
        return {path, {}, error};
    }
    return {path, std::move(socket)};
}

[[noreturn]] void refuse(const Attempt& attempt) {
    if (attempt.denied()) {
        throw Failure{ExitCode::denied,
                      fmt::format("user {} may not use the node's socket {}; run as the node's user, or as a "
                                  "member of its --socket-group",
                                  geteuid(), quote(attempt.path))};
    }
    const std::string why =
        attempt.error == EAGAIN ? "it accepts no more clients" : error_text(attempt.error);
    throw Failure{
        ExitCode::unavailable,
        fmt::format("no node answers at {} ({}); start one with `raa serve` and its group's options, "
                    "or name another with --node or RAA_NODE",
                    quote(attempt.path), why)};
}

// The owner of a directory can put a link to any socket there. Under sudo we would write to it with rights
// that the owner lacks.
void check_listener(const Attempt& attempt, uid_t user) {
    ucred listener{};
    socklen_t size = sizeof listener;
    if (getsockopt(attempt.socket.get(), SOL_SOCKET, SO_PEERCRED, &listener, &size) == 0 &&
        listener.uid == user)
        return;
    throw Failure{ExitCode::denied,
                  fmt::format("{} is served by user {}, not by user {} who ran sudo; remove it, or name the "
                              "socket with --node",
                              quote(attempt.path), listener.uid, user)};
}

}  // namespace

LocalNode::LocalNode(std::string path) : path_{std::move(path)} {
    check_socket_path(path_);
}

Descriptor LocalNode::dial() const {
    Attempt first = connect_to(port_ ? system_socket_path(*port_) : path_);
    if (first.socket) return std::move(first.socket);
    if (!port_ || !(first.nobody_there() || first.denied())) refuse(first);

    std::vector<uid_t> users{geteuid()};
    if (const std::optional<uid_t> invoker = sudo_user()) users.push_back(*invoker);
    std::string looked_for = first.path;
    for (const uid_t user : users) {
        const std::string path = user_socket_path(user, *port_);
        looked_for += " and " + path;
        if (!check_user_socket_directory(user)) continue;
        Attempt next = connect_to(path);
        if (next.nobody_there()) continue;
        if (!next.socket) refuse(next);
        if (user != geteuid()) check_listener(next, user);
        return std::move(next.socket);
    }
    if (first.denied()) refuse(first);
    throw Failure{
        ExitCode::unavailable,
        fmt::format("no node on port {0} (looked for {1}); start this host's member with `raa serve -l {0}` "
                    "and its group's options and peers, or name another with --node or RAA_NODE",
                    *port_, looked_for)};
}

}  // namespace raa
