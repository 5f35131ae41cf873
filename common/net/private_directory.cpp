#include "common/net/private_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

// A relative path would name another place from each working directory.
bool is_absolute(const char* path) {
    return path != nullptr && *path == '/';
}

std::filesystem::path user_state_home() {
    if (const char* state = std::getenv("XDG_STATE_HOME"); is_absolute(state)) return state;
    const char* home = std::getenv("HOME");
    if (const passwd* user = is_absolute(home) ? nullptr : getpwuid(geteuid())) home = user->pw_dir;
    if (is_absolute(home)) return std::filesystem::path{home} / ".local/state";
    throw Failure{ExitCode::usage,
                  "this user has no home directory for raa's state and secret; set XDG_STATE_HOME to a "
                  "directory that it can write to, or give a node --state-dir and --secret-file"};
}

}  // namespace

// Another user who had made it first, as under XDG_STATE_HOME=/tmp, could choose the secret.
std::filesystem::path user_state_directory() {
    std::filesystem::path directory = user_state_home() / "raa";
    struct stat found {};
    if (stat(directory.c_str(), &found) != 0 || (found.st_uid == geteuid() && (found.st_mode & S_IWOTH) == 0))
        return directory;
    throw Failure{ExitCode::denied,
                  fmt::format("{} is another user's, or every user can write to it; set XDG_STATE_HOME to a "
                              "directory of this user's own",
                              quote(directory.string()))};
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
