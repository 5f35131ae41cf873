// Users' text: checking it on the way in, and keeping it text on the way out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace raa {

std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);  // ASCII only
bool is_utf8(std::string_view text);

// Valid UTF-8 of at most `bytes` bytes, for text that only informs, such as a command line.
std::string clip(std::string_view text, std::size_t bytes);

// Safe on a terminal: control characters and backslashes become escapes.
std::string printable(std::string_view text);

// For error messages: printable, in quotes, and cut short if long.
std::string quote(std::string_view text);

std::string listed(const std::vector<std::string>& names);  // "a, b and c"

bool is_name(std::string_view text);  // UTF-8 of 1 to 255 bytes

// Throws Failure{usage} unless is_name. `what` reads like "a lock name".
void check_name(std::string_view text, std::string_view what);

// FNV-1a. Unlike std::hash, it is the same on every host and in every release.
constexpr std::uint64_t digest(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

}  // namespace raa
