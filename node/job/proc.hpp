// Reading the kernel's files about processes. Each function needs at most one free descriptor.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/net/descriptor.hpp"

namespace raa::cli {

// False also for the /proc of another PID namespace, which has other processes under our numbers.
bool has_own_proc();

// From the start. Nothing unless all of it could be read.
std::optional<std::string> read_whole(const Descriptor& file);
std::optional<std::string> read_whole(const std::string& path);

// Empty if it cannot be read.
std::vector<std::string> names_in_directory(const std::string& path);

std::vector<pid_t> pids_in(const std::string& text);

// Those that /proc shows; none if it is not our own.
std::vector<pid_t> all_processes();

// Closes the standard streams, and whatever else the caller passed on, so that nobody who reads a pipe waits
// for this process. Our own descriptors are close-on-exec, and stay.
void close_inherited_descriptors();

// False also where /proc does not say.
bool ignores(pid_t pid, int signal);

}  // namespace raa::cli
