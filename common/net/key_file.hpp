// Reading and writing the small files that hold keys. `what` reads like "secret file".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace raa::net {

struct KeyFile {
    std::string text;  // with no byte order mark
    bool too_long{};
};

// Who may be able to read a file. None of them may be open to every user's writing.
enum class Readers : std::uint8_t { trusted, anybody };

// Throws Failure: usage for a missing file and denied for an unreadable one, both ending with `advice`, and
// denied for one that is open to too many.
KeyFile read_key_file(const std::string& path, std::string_view what, std::string_view advice,
                      std::size_t longest, Readers readers);

// For its owner alone. It never overwrites. Throws Failure.
void write_key_file(const std::string& path, std::string_view text);

}  // namespace raa::net
