#include "node/job/tether.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "node/job/proc.hpp"

namespace raa::cli {
namespace {

// Shell scripts use 3 to 9 for their own files, and `exec 9>file` would close ours.
constexpr int lowest_number = 10;

}  // namespace

Tether::Tether() : Tether{Line::make()} {}

Tether::Tether(std::pair<Line, Line> ends)
    : ours_{std::move(ends.first)}, jobs_end_{fcntl(ends.second.get(), F_DUPFD_CLOEXEC, lowest_number)} {
    if (!jobs_end_) throw NoProcess{EMFILE};
    struct stat status {};
    fstat(jobs_end_.get(), &status);
    inode_ = status.st_ino;
}

void Tether::keep_across_exec() const {
    fcntl(jobs_end_.get(), F_SETFD, 0);
}

bool Tether::held() const {
    pollfd state = hang_up();
    return poll(&state, 1, 0) != 1;
}

std::vector<pid_t> Tether::holders() const {
    const std::string target = fmt::format("socket:[{}]", inode_);
    std::vector<pid_t> found;
    for (const pid_t pid : all_processes()) {
        const std::string directory = fmt::format("/proc/{}/fd/", pid);
        const auto is_copy = [&](const std::string& number) {
            std::error_code error;
            return std::filesystem::read_symlink(directory + number, error) == target;
        };
        if (std::ranges::any_of(names_in_directory(directory), is_copy)) found.push_back(pid);
    }
    return found;
}

}  // namespace raa::cli
