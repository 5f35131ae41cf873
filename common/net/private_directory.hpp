// Directories that only this user can enter.
#pragma once

#include <filesystem>
#include <system_error>

namespace raa {

// Where raa keeps what no option has given a place: `raa` under $XDG_STATE_HOME or ~/.local/state. It may not
// exist yet. Throws Failure if the user has no home, or if that directory is not this user's own.
std::filesystem::path user_state_directory();

// Makes the directory and its missing parents, so that they survive a power cut. Any that exist stay as they
// are.
[[nodiscard]] std::error_code create_private_directory(const std::filesystem::path& directory);

// So that the names in it survive a power cut.
void sync_directory(const std::filesystem::path& directory);

}  // namespace raa
