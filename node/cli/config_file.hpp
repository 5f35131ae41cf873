// The file of --config: KEY = VALUE lines, in the manner of TOML. CLI11's reader does not serve: it counts no
// lines, skips what it does not understand, takes [::1]:1234 for a list, and reads backslashes differently in
// each version.
#pragma once

#include <vector>

#include "common/options/option.hpp"

namespace raa::cli {

// Keys come in small letters and with hyphens, and are not checked. `named_by` is the option or variable that
// has the path. Throws Failure.
std::vector<Setting> read_config_file(const std::string& path, std::string_view named_by);

}  // namespace raa::cli
