// Values as people type them. These throw Failure{usage}.
#pragma once

#include <span>

#include "common/error.hpp"
#include "common/text/text.hpp"
#include "common/types.hpp"

namespace raa {

bool parse_truth(std::string_view text);
bool is_false(std::string_view text);  // as parse_truth() reads it; this one does not throw
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

// The place of the text among the choices, in any letter case and with _ for -. `what` reads like "a role".
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices,
                         std::string_view what);

template <NamedEnum Enum>
Enum parse_named(std::string_view text, std::string_view what) {
    return static_cast<Enum>(parse_choice(text, names(Enum{}), what));
}

// A function that parses a whole number in this range.
template <class Number>
auto integer_from(std::int64_t least, std::int64_t most) {
    return [=](std::string_view text) { return static_cast<Number>(parse_integer(text, least, most)); };
}

}  // namespace raa
