#include "node/job/proc.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace raa::cli {

bool has_own_proc() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self", error) == std::to_string(getpid());
}

std::optional<std::string> read_whole(const Descriptor& file) {
    std::string text;
    std::array<char, 4096> buffer{};
    while (true) {
        const ssize_t size = pread(file.get(), buffer.data(), buffer.size(), std::ssize(text));
        if (size < 0) return std::nullopt;
        if (size == 0) return text;
        text.append(buffer.data(), static_cast<std::size_t>(size));
    }
}

std::optional<std::string> read_whole(const std::string& path) {
    return read_whole(Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC)});
}

std::vector<std::string> names_in_directory(const std::string& path) {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry{path, error}, end; entry != end; entry.increment(error))
        names.push_back(entry->path().filename());
    return names;
}

std::vector<pid_t> pids_in(const std::string& text) {
    std::vector<pid_t> pids;
    std::istringstream words{text};
    // A cgroup lists a process of another PID namespace as 0, which to kill(2) means our whole group.
    for (pid_t pid = 0; words >> pid;) {
        if (pid > 0) pids.push_back(pid);
    }
    return pids;
}

std::vector<pid_t> all_processes() {
    std::vector<pid_t> pids;
    if (!has_own_proc()) return pids;
    for (const std::string& name : names_in_directory("/proc")) {
        if (const auto pid = static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10)); pid > 0)
            pids.push_back(pid);
    }
    return pids;
}

void close_inherited_descriptors() {
    for (const std::string& name : names_in_directory("/proc/self/fd")) {
        if (const int number = std::stoi(name); fcntl(number, F_GETFD) == 0) close(number);
    }
}

bool ignores(pid_t pid, int signal) {
    constexpr std::string_view label = "\nSigIgn:";
    const std::string status = read_whole(fmt::format("/proc/{}/status", pid)).value_or("");
    const std::size_t line = status.find(label);
    if (line == std::string::npos) return false;
    return (std::strtoull(&status[line + label.size()], nullptr, 16) >> (signal - 1) & 1U) != 0;
}

}  // namespace raa::cli
