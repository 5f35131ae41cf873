// Small helpers for sentences and columns.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

namespace raa::lab {

// "A", "A and B", "A, B and C"
inline std::string listed(std::span<const std::string> items) {
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i)
        text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
    return text;
}

// "12,345"
inline std::string grouped(std::size_t number) {
    return number < 1000 ? std::to_string(number)
                         : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

// "1 step", "2 steps"
inline std::string counted(std::size_t number, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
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
