// Where a node puts its socket, and where a client looks. No environment variable has a say, so that cron
// finds what a login shell finds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace raa {

inline constexpr std::uint16_t default_port = 1234;

std::string system_socket_path(std::uint16_t port);  // /run/raa/PORT.sock, of the system service
std::string user_socket_path(std::uint16_t port);    // /tmp/raa-UID/PORT.sock

// Whether this user's directory exists. Anybody can make names in /tmp, so it throws Failure{denied} if
// somebody else owns the directory or may write to it.
bool check_user_socket_directory();

// For a node without --socket: the system's path if this user owns /run/raa, and otherwise the user's, whose
// directory is made if missing. Others may pass through that directory, so that the socket's own mode and
// group decide who connects. Throws Failure{denied}.
std::string prepare_socket_path(std::uint16_t port);

// Throws Failure{usage} if the path is too long for a Unix socket.
void check_socket_path(std::string_view path);

}  // namespace raa
