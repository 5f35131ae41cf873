// One option's declaration. Parsing, --help, a node's environment variables and configuration file, the man
// pages and bash completion all come from it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace raa {

struct Option {
    std::string_view names;  // like "-w,--wait,--timeout"
    std::string value_name;  // like "FILE", or "text|json", whose words completion offers; empty for a flag
    std::string_view help;   // empty to hide the option
    std::function<void(const std::string&)> set;  // throws Failure for a bad value

    [[nodiscard]] bool is_flag() const { return value_name.empty(); }
    // The first long name, without its dashes.
    [[nodiscard]] std::string_view key() const {
        const std::string_view rest = names.substr(names.find("--") + 2);
        return rest.substr(0, rest.find(','));
    }
};

// A value for an option, not yet checked. That of a flag is a word like true or false.
struct Setting {
    std::string key;
    std::string value;
    std::string origin;  // to begin an error with: the option as typed, a variable, or a line of a file
};

}  // namespace raa
