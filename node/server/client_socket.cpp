#include "node/server/client_socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <charconv>

#include "common/error.hpp"
#include "common/net/socket_path.hpp"
#include "common/text/text.hpp"

namespace raa::server {
namespace {

constexpr mode_t for_user = 0600;
constexpr mode_t for_group = 0660;

Failure cannot_create(const std::string& path, int error) {
    const bool denied = error == EACCES || error == EPERM || error == EROFS;
    return {denied ? ExitCode::denied : ExitCode::usage,
            fmt::format("cannot create the socket {}: {}; give --socket a path in a directory that this user "
                        "can write to",
                        quote(path), error_text(error))};
}

Failure in_use(const std::string& path) {
    return {ExitCode::unavailable,
            fmt::format("the socket {} is in use; stop what is using it, or choose another with --socket",
                        quote(path))};
}

gid_t group_named(const std::string& name) {
    if (const group* found = getgrnam(name.c_str())) return found->gr_gid;
    gid_t number = 0;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data(), end, number);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return number;
    throw Failure{
        ExitCode::usage,
        fmt::format("--socket-group: this host has no group {}; `getent group` lists them", quote(name))};
}

Descriptor unix_socket() {
    return Descriptor{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

}  // namespace

ClientSocket::ClientSocket(std::string path, const std::optional<std::string>& group)
    : path_{std::move(path)} {
    check_socket_path(path_);
    const gid_t group_id = group ? group_named(*group) : getegid();
    sockaddr_un name{.sun_family = AF_UNIX};
    path_.copy(name.sun_path, sizeof name.sun_path - 1);
    const auto* address = reinterpret_cast<const sockaddr*>(&name);

    struct stat found {};
    if (lstat(path_.c_str(), &found) == 0 && !S_ISSOCK(found.st_mode)) {
        throw Failure{ExitCode::usage,
                      fmt::format("{} exists and is no socket; give --socket another path", quote(path_))};
    }
    // Without the lock, two nodes could each find the socket stale, and one would delete the other's.
    lock_ =
        Descriptor{open((path_ + ".lock").c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, for_user)};
    if (!lock_) throw cannot_create(path_, errno);
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) throw in_use(path_);
    if (const Descriptor probe = unix_socket(); connect(probe.get(), address, sizeof name) == 0)
        throw in_use(path_);
    if (errno == ECONNREFUSED) unlink(path_.c_str());

    listener_ = unix_socket();
    if (!listener_ || bind(listener_.get(), address, sizeof name) != 0) {
        throw errno == EADDRINUSE ? in_use(path_) : cannot_create(path_, errno);
    }
    // Nobody can connect before listen(), so the mode that the umask gave it does no harm.
    if (group && lchown(path_.c_str(), geteuid(), group_id) != 0) {
        unlink(path_.c_str());
        throw Failure{
            ExitCode::denied,
            fmt::format("cannot give the socket to the group {}; add this user to it", quote(*group))};
    }
    if (chmod(path_.c_str(), group ? for_group : for_user) != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
        throw cannot_create(path_, errno);
    }
}

ClientSocket::~ClientSocket() {
    unlink(path_.c_str());
}

}  // namespace raa::server
