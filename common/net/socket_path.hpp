// Where a node puts its socket, and where a client looks. A user's own node is found with no environment
// variable, so that cron finds what a login shell finds.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace raa {

inline constexpr std::uint16_t default_port = 1234;

std::string system_socket_path(std::uint16_t port);            // /run/raa/PORT.sock, of the system service
std::string user_socket_path(uid_t user, std::uint16_t port);  // /tmp/raa-UID/PORT.sock

// The user who ran sudo, if that is not the one whom we run as.
std::optional<uid_t> sudo_user();

// Whether the user's directory exists. Anybody can make names in /tmp, so it throws Failure{denied} if
// somebody else owns the directory or may write to it.
bool check_user_socket_directory(uid_t user);

// For a node without --socket: the system's path if this user owns /run/raa, and otherwise the user's, whose
// directory is made if missing. Others may pass through that directory, so that the socket's own mode and
// group decide who connects. Throws Failure{denied}.
std::string prepare_socket_path(std::uint16_t port);

// Throws Failure{usage} if the path is too long for a Unix socket.
void check_socket_path(std::string_view path);

}  // namespace raa
