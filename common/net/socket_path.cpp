#include "common/net/socket_path.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr const char* system_directory = "/run/raa";

std::string user_directory(uid_t user) {
    return fmt::format("/tmp/raa-{}", user);
}

}  // namespace

std::string system_socket_path(std::uint16_t port) {
    return fmt::format("{}/{}.sock", system_directory, port);
}

std::string user_socket_path(uid_t user, std::uint16_t port) {
    return fmt::format("{}/{}.sock", user_directory(user), port);
}

std::optional<uid_t> sudo_user() {
    // Whoever starts a set-user-id program chooses its environment, and must not choose its node by it.
    const char* variable = secure_getenv("SUDO_UID");
    if (variable == nullptr) return std::nullopt;
    const char* end = variable + std::strlen(variable);
    uid_t user{};
    const auto [parsed_to, error] = std::from_chars(variable, end, user);
    if (error != std::errc{} || parsed_to != end || user == geteuid()) return std::nullopt;
    return user;
}

bool check_user_socket_directory(uid_t user) {
    const std::string directory = user_directory(user);
    struct stat found {};
    if (lstat(directory.c_str(), &found) != 0) return false;
    if (!S_ISDIR(found.st_mode) || found.st_uid != user || (found.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        throw Failure{ExitCode::denied,
                      fmt::format("{} is not a directory that only user {} can write to (owner {}, mode "
                                  "{:04o}); remove it, or name another socket",
                                  directory, user, found.st_uid, found.st_mode & ALLPERMS)};
    }
    return true;
}

std::string prepare_socket_path(std::uint16_t port) {
    struct stat found {};
    if (stat(system_directory, &found) == 0 && found.st_uid == geteuid()) return system_socket_path(port);

    constexpr mode_t mode = S_IRWXU | S_IXGRP | S_IXOTH;
    const std::string directory = user_directory(geteuid());
    if (mkdir(directory.c_str(), mode) == 0) {
        chmod(directory.c_str(), mode);  // whatever the umask
    } else if (errno != EEXIST) {
        throw Failure{ExitCode::denied, fmt::format("cannot make {}: {}; name another place with --socket",
                                                    directory, std::strerror(errno))};
    }
    check_user_socket_directory(geteuid());
    return user_socket_path(geteuid(), port);
}

void check_socket_path(std::string_view path) {
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    if (path.empty() || path.size() > longest) {
        throw Failure{ExitCode::usage,
                      fmt::format("a socket's path has 1 to {} bytes, and {} has {}; choose another", longest,
                                  quote(path), path.size())};
    }
}

}  // namespace raa
