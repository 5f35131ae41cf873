#include "common/text/values.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace raa {

bool is_false(std::string_view text) {
    return std::ranges::count(name_list("0", "f", "n", "false", "no", "off", "disable"),
                              lower_case(trim(text))) != 0;
}

bool parse_truth(std::string_view text) {
    if (is_false(text)) return false;
    if (std::ranges::count(name_list("1", "t", "y", "true", "yes", "on", "enable"), lower_case(trim(text))) !=
        0)
        return true;
    throw Failure{ExitCode::usage, fmt::format("{} is not true or false", quote(text))};
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
    std::string_view digits = trim(text);
    if (digits.starts_with('+')) digits.remove_prefix(1);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error == std::errc{} && end == digits.data() + digits.size() && value >= least && value <= most)
        return value;
    throw Failure{ExitCode::usage,
                  fmt::format("{} is not a whole number from {} to {}", quote(text), least, most)};
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices,
                         std::string_view what) {
    std::string name = lower_case(trim(text));
    std::ranges::replace(name, '_', '-');
    const auto found = std::ranges::find(choices, name);
    if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
    throw Failure{ExitCode::usage,
                  fmt::format("{} is not {}; choose from {}", quote(text), what, fmt::join(choices, ", "))};
}

}  // namespace raa
