// How options are spelt, and misspelt.
#pragma once

#include <vector>

#include "common/options/option.hpp"

namespace raa {

std::vector<std::string_view> names_of(const Option& option);  // each with its dashes

// The length of a leading dash that a word processor has made of - or --, or else 0.
std::size_t typeset_dash_bytes(std::string_view word);

std::string_view bare_name(std::string_view word);  // without its dashes and its value

// The option to suggest for an unknown word. Empty if none is close.
std::string likely_meant(std::string_view word, const std::vector<Option>& options);

}  // namespace raa
