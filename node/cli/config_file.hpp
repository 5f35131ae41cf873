// The file of --config: KEY = VALUE lines, in the manner of TOML.
#pragma once

#include <string>
#include <vector>

namespace raa::cli {

struct Setting {
    std::string key;    // in small letters, with hyphens
    std::string value;  // of a list, its items with commas between them
    std::string place;  // the file and the line, to begin an error with
};

// Knows nothing of which keys there are. Throws Failure.
std::vector<Setting> read_config_file(const std::string& path);

}  // namespace raa::cli
