// Small helpers for sentences and columns.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "common/text/text.hpp"

namespace raa::lab {

// "1 step", "12,345 steps"
inline std::string counted(std::size_t number, std::string_view noun) {
    return fmt::format("{} {}{}", fmt::group_digits(number), noun, number == 1 ? "" : "s");
}

inline std::string replaced(std::string_view text, std::string_view part, std::string_view by) {
    std::string result;
    for (std::size_t at = 0; (at = text.find(part)) != std::string_view::npos;
         text.remove_prefix(at + part.size()))
        result.append(text.substr(0, at)).append(by);
    return result.append(text);
}

inline std::size_t characters(std::string_view utf8) {
    return static_cast<std::size_t>(
        std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; }));
}

}  // namespace raa::lab
