// Reading and writing the small files that hold keys. `what` reads like "secret file".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace raa::net {

struct KeyFile {
    std::string text;  // with no byte order mark
    bool too_long{};
    std::optional<std::string> warning;  // that every user can read or replace it
};

// Throws Failure, which ends with `advice`: usage for a missing file, and denied for an unreadable one.
KeyFile read_key_file(const std::string& path, std::string_view what, std::string_view advice,
                      std::size_t longest);

// For its owner alone. It never overwrites. Throws Failure.
void write_key_file(const std::string& path, std::string_view text);

}  // namespace raa::net
