#include "node/cli/config_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <utility>

#include "common/error.hpp"
#include "common/limits.hpp"
#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"

namespace raa::cli {
namespace {

constexpr std::size_t longest_config = 256 * limits::kib;

Failure bad_config(std::string_view place, std::string_view fault) {
    return {ExitCode::usage, fmt::format("{}: {}", place, fault)};
}

std::string config_text(const std::string& path, std::string_view named_by) {
    std::ifstream file{path};
    std::string text(longest_config + 1, '\0');
    if (!file || file.read(text.data(), std::ssize(text)).bad()) {
        const int error = errno;
        throw Failure{error == EACCES || error == EPERM ? ExitCode::denied : ExitCode::usage,
                      fmt::format("cannot read {}: {}; give {} a file that this user can read", quote(path),
                                  error_text(error), named_by)};
    }
    // Whoever can change it can take the secret away, or add a key of their own.
    if (struct stat found{};
        stat(path.c_str(), &found) == 0 && S_ISREG(found.st_mode) && (found.st_mode & S_IWOTH) != 0) {
        throw Failure{
            ExitCode::denied,
            fmt::format("every user of this host can change the configuration file {}; run `chmod o-w` on it",
                        quote(path))};
    }
    text.resize(static_cast<std::size_t>(file.gcount()));
    if (text.size() > longest_config || text.find('\0') != std::string::npos) {
        throw bad_config(quote(path), "it is not UTF-8 text of at most 256 KiB; save it as that");
    }
    text = std::string{without_byte_order_mark(text)};
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    constexpr std::string_view no_break_space = "\u00a0";  // as pasted from a web page
    for (std::size_t at = 0; (at = text.find(no_break_space, at)) != std::string::npos;)
        text.replace(at, no_break_space.size(), " ");
    return text;
}

// A # starts a comment unless it is inside quotes or inside a word.
std::string_view without_comment(std::string_view line, std::string_view place) {
    if (line.starts_with(';')) return "";
    constexpr std::string_view before_a_word = " \t=[],";
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (i > 0 && before_a_word.find(line[i - 1]) == std::string_view::npos) continue;
        if (line[i] == '#') return trim(line.substr(0, i));
        if (line[i] != '"' && line[i] != '\'') continue;
        i = line.find(line[i], i + 1);
        if (i == std::string_view::npos)
            throw bad_config(place, fmt::format("{} leaves a quote open; close it", quote(line)));
        if (line.substr(i + 1).starts_with('#')) return line.substr(0, i + 1);
    }
    return line;
}

std::string_view value_in(std::string_view statement) {
    return trim(statement.substr(statement.find('=') + 1));
}

bool leaves_a_list_open(std::string_view statement) {
    return value_in(statement).starts_with('[') &&
           std::ranges::count(statement, '[') > std::ranges::count(statement, ']');
}

std::string unquoted(std::string_view text, std::string_view place) {
    if (!text.starts_with('"') && !text.starts_with('\'')) return std::string{text};
    if (text.back() == text.front()) return std::string{text.substr(1, text.size() - 2)};
    throw bad_config(place, fmt::format("{} goes on after its closing quote; end it there", quote(text)));
}

Setting parse_setting(std::string_view statement, const std::string& place) {
    std::string value{value_in(statement)};
    if (value.empty() || statement.find('=') == std::string_view::npos) {
        throw bad_config(place, fmt::format("{} sets nothing; write KEY = VALUE, or # before a comment",
                                            quote(statement)));
    }
    // Every list is of addresses, which commas and blanks separate.
    if (value.starts_with('[') && value.ends_with(']')) {
        std::ranges::replace_if(
            value, [](char letter) { return letter == '"' || letter == '\''; }, ' ');
        value = std::string{trim(std::string_view{value}.substr(1, value.size() - 2))};
    }
    std::string key = lower_case(unquoted(trim(statement.substr(0, statement.find('='))), place));
    std::ranges::replace(key, '_', '-');
    return {key, unquoted(value, place), place};
}

}  // namespace

std::vector<Setting> read_config_file(const std::string& path, std::string_view named_by) {
    std::vector<Setting> settings;
    std::istringstream lines{config_text(path, named_by)};
    std::string statement;
    std::string place;
    std::size_t number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        if (statement.empty()) place = fmt::format("{}, line {}", quote(path), number);
        statement = trim(fmt::format("{} {}", statement, without_comment(trim(line), place)));
        if (statement.empty() || leaves_a_list_open(statement)) continue;
        Setting setting = parse_setting(std::exchange(statement, {}), place);
        const auto earlier = std::ranges::find(settings, setting.key, &Setting::key);
        if (earlier == settings.end()) {
            settings.push_back(std::move(setting));
        } else if (earlier->value != setting.value) {
            throw bad_config(place, fmt::format("{} is already {}; keep one of the two lines",
                                                quote(setting.key), quote(earlier->value)));
        }
    }
    if (!statement.empty())
        throw bad_config(place, fmt::format("{} leaves a list open; close it with ]", quote(statement)));
    return settings;
}

}  // namespace raa::cli
