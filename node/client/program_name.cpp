#include "node/client/program_name.hpp"

#include "common/text/text.hpp"

namespace raa {

std::string program_name(std::string_view line) {
    while (true) {
        line = trim(line);
        const std::string_view word = line.substr(0, line.find_first_of(" \t\r\n;&|<>"));
        if (word.find_first_of("'\"\\`$(){}#") != std::string_view::npos) return "";
        if (word.find('=') == std::string_view::npos) return std::string{word.substr(word.rfind('/') + 1)};
        line.remove_prefix(word.size());
    }
}

}  // namespace raa
