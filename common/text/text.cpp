#include "common/text/text.hpp"

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include "common/error.hpp"
#include "common/limits.hpp"

namespace raa {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blank = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blank);
    if (first == std::string_view::npos) return "";
    return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string lower_case(std::string_view text) {
    std::string lower{text};
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lower;
}

bool is_utf8(std::string_view text) {
    return utf8::is_valid(text.begin(), text.end());
}

std::string clip(std::string_view text, std::size_t bytes) {
    // utf8cpp throws on a sequence that the input's end cuts short; the space ends any such sequence.
    std::string valid = utf8::replace_invalid(std::string{text.substr(0, bytes + 4)} + ' ');
    valid.resize(std::min(valid.size() - 1, bytes));
    valid.erase(utf8::find_invalid(valid.begin(), valid.end()), valid.end());
    return valid;
}

std::string printable(std::string_view text) {
    const std::string literal = fmt::format("{:?}", clip(text, 3 * text.size()));
    std::string shown;
    for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
        if (literal[i] == '\\') {
            ++i;
            // The literal's own quotes are left off, so those inside need no backslash.
            if (literal[i] != '"') shown += '\\';
        }
        shown += literal[i];
    }
    return shown;
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 300;
    return fmt::format("'{}{}'", printable(clip(text, longest)), text.size() > longest ? "..." : "");
}

std::string listed(const std::vector<std::string>& names) {
    std::string text;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
        text += names[i];
    }
    return text;
}

bool is_name(std::string_view text) {
    return !text.empty() && text.size() <= limits::name_bytes && is_utf8(text);
}

void check_name(std::string_view text, std::string_view what) {
    if (is_name(text)) return;
    const std::string fault = is_utf8(text) ? fmt::format("has {} bytes", text.size()) : "is not UTF-8";
    throw Failure{ExitCode::usage,
                  fmt::format("{} is UTF-8 text of 1 to {} bytes, and this one {}; choose another", what,
                              limits::name_bytes, fault)};
}

}  // namespace raa
