#include "node/server/client_socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <charconv>
#include <filesystem>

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

Descriptor unix_socket() {
    return Descriptor{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

std::string directory_of(const std::string& path) {
    const std::filesystem::path parent = std::filesystem::path{path}.parent_path();
    return parent.empty() ? "." : parent.string();
}

std::string lock_file_of(const std::string& path) {
    return path + ".lock";
}

}  // namespace

gid_t group_named(const std::string& name) {
    if (const group* found = getgrnam(name.c_str())) return found->gr_gid;
    gid_t number = 0;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data(), end, number);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return number;
    throw Failure{ExitCode::usage,
                  fmt::format("this host has no group {}; `getent group` lists them", quote(name))};
}

ClientSocket::ClientSocket(std::string path, const std::optional<std::string>& group, Poller& poller,
                           Log& log)
    : path_{std::move(path)}, group_name_{group.value_or("")}, poller_{&poller}, log_{&log} {
    check_socket_path(path_);
    if (group) group_ = group_named(*group);
    lock();
    bind();
    lstat(directory_of(path_).c_str(), &directory_);
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

ClientSocket::~ClientSocket() {
    if (id_of(path_) == bound_) unlink(path_.c_str());  // it may be another node's by now
}

// Without the lock, two nodes could each find the socket stale, and one would delete the other's.
void ClientSocket::lock() {
    struct stat found {};
    if (lstat(path_.c_str(), &found) == 0 && !S_ISSOCK(found.st_mode)) {
        throw Failure{ExitCode::usage,
                      fmt::format("{} exists and is no socket; give --socket another path", quote(path_))};
    }
    const std::string name = lock_file_of(path_);
    if (lock_ && id_of(name) == id_of(lock_)) return;
    Descriptor file{open(name.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, for_user)};
    if (!file) throw cannot_create(path_, errno);
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) throw in_use(path_);
    lock_ = std::move(file);
}

void ClientSocket::bind() {
    sockaddr_un name{.sun_family = AF_UNIX};
    path_.copy(name.sun_path, sizeof name.sun_path - 1);
    const auto* address = reinterpret_cast<const sockaddr*>(&name);
    if (const Descriptor probe = unix_socket(); connect(probe.get(), address, sizeof name) == 0)
        throw in_use(path_);
    if (errno == ECONNREFUSED) unlink(path_.c_str());

    Descriptor listener = unix_socket();
    if (!listener || ::bind(listener.get(), address, sizeof name) != 0) {
        throw errno == EADDRINUSE ? in_use(path_) : cannot_create(path_, errno);
    }
    // Nobody can connect before listen(), so the mode that the umask gave it does no harm.
    if (group_ && lchown(path_.c_str(), geteuid(), *group_) != 0) {
        unlink(path_.c_str());
        throw Failure{
            ExitCode::denied,
            fmt::format("cannot give the socket to the group {}; add this user to it", quote(group_name_))};
    }
    if (chmod(path_.c_str(), group_ ? for_group : for_user) != 0 || listen(listener.get(), SOMAXCONN) != 0) {
        throw cannot_create(path_, errno);
    }
    if (on_connection_) {
        poller_->watch(listener.get(), on_connection_);
        poller_->forget(listener_.get());
    }
    listener_ = std::move(listener);
    bound_ = id_of(path_);
}

void ClientSocket::watch(Poller::Handler on_connection) {
    poller_->watch(listener_.get(), on_connection);
    on_connection_ = std::move(on_connection);
}

void ClientSocket::pause() {
    poller_->forget(listener_.get());
    on_connection_ = nullptr;
}

Descriptor ClientSocket::accept() const {
    return Descriptor{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
}

// The look is taken on the worker, so that a file system that hangs cannot cost the lease.
void ClientSocket::check() {
    if (std::exchange(checking_, true)) return;
    worker_.submit([this, path = path_, bound = bound_, locked = id_of(lock_)] {
        const bool intact = id_of(path) == bound && id_of(lock_file_of(path)) == locked;
        return Worker::Completion{[this, intact] {
            checking_ = false;
            if (!intact) restore();
        }};
    });
}

void ClientSocket::restore() try {
    restore_directory();
    lock();
    if (id_of(path_) == bound_) return;
    bind();
    log_->problem(fmt::format("the socket {} was removed, and has been made again", quote(path_)));
} catch (const Failure& failure) {
    log_->complain("socket", fmt::format("the socket or its lock file was removed, so new clients may not "
                                         "reach this node; it keeps trying: {}",
                                         failure.what()));
}

// Anybody could have taken the name of a directory in /tmp meanwhile, to put a socket of their own there.
void ClientSocket::restore_directory() const {
    const std::string directory = directory_of(path_);
    std::error_code ignored;  // mkdir() fails then
    std::filesystem::create_directories(directory_of(directory), ignored);
    if (mkdir(directory.c_str(), S_IRWXU) == 0) {
        const bool same_group = lchown(directory.c_str(), geteuid(), directory_.st_gid) == 0;
        chmod(directory.c_str(), directory_.st_mode & (same_group ? ALLPERMS : ALLPERMS & ~mode_t{S_IRWXG}));
    } else if (errno != EEXIST) {
        throw cannot_create(path_, errno);
    }
    struct stat found {};
    if (lstat(directory.c_str(), &found) != 0) throw cannot_create(path_, errno);
    if (found.st_uid != directory_.st_uid && found.st_uid != geteuid()) {
        throw Failure{ExitCode::denied,
                      fmt::format("{} now belongs to user {}; remove it", quote(directory), found.st_uid)};
    }
}

}  // namespace raa::server
