#include "common/net/private_directory.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"

namespace raa {
namespace {

// A relative path would name another place from each working directory.
bool is_absolute(const char* path) {
    return path != nullptr && *path == '/';
}

}  // namespace

std::filesystem::path user_state_directory() {
    if (const char* state = std::getenv("XDG_STATE_HOME"); is_absolute(state))
        return std::filesystem::path{state} / "raa";
    const char* home = std::getenv("HOME");
    if (const passwd* user = is_absolute(home) ? nullptr : getpwuid(geteuid())) home = user->pw_dir;
    if (is_absolute(home)) return std::filesystem::path{home} / ".local/state/raa";
    throw Failure{ExitCode::usage,
                  "this user has no home directory for raa's state and secret; set XDG_STATE_HOME to a "
                  "directory that it can write to"};
}

std::error_code create_private_directory(const std::filesystem::path& directory) {
    std::error_code error;
    if (directory.empty() || std::filesystem::exists(directory, error)) return {};
    error = create_private_directory(directory.parent_path());
    if (error) return error;
    if (mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) return {errno, std::generic_category()};
    sync_directory(directory / "..");
    return {};
}

void sync_directory(const std::filesystem::path& directory) {
    const Descriptor opened{open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    fsync(opened.get());
}

}  // namespace raa
