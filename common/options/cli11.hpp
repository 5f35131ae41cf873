// All our use of CLI11. Its headers are slow to compile, so only cli11.cpp includes them.
#pragma once

#include <vector>

#include "common/options/option.hpp"

namespace raa {

// `words` are options and their values, and every option among them is one of `options`. The settings are in
// the order of the words.
std::vector<Setting> parse_with_cli11(const std::vector<const Option*>& options,
                                      std::vector<std::string> words);

std::string help_from_cli11(const std::vector<Option>& options);

}  // namespace raa
