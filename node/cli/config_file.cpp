#include "node/cli/config_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <CLI/Config.hpp>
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

std::string config_text(const std::string& path) {
    std::ifstream file{path};
    std::string text(longest_config + 1, '\0');
    if (!file || file.read(text.data(), std::ssize(text)).bad()) {
        const int error = errno;
        throw Failure{error == EACCES || error == EPERM ? ExitCode::denied : ExitCode::usage,
                      fmt::format("cannot read {}: {}; give --config a file that this user can read",
                                  quote(path), error_text(error))};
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
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) text.erase(0, mark.size());
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    constexpr std::string_view no_break_space = "\u00a0";  // as pasted from a web page
    for (std::size_t at = 0; (at = text.find(no_break_space, at)) != std::string::npos;)
        text.replace(at, no_break_space.size(), " ");
    return text;
}

// CLI11 would cut at a # inside quotes, and miss one inside a list.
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

Setting parse_setting(const std::string& statement, const std::string& place) {
    CLI::ConfigTOML reader;
    reader.comment('\n');  // there are none left
    // Or it would split "2 minutes", and take [::1]:1234 for a list.
    const std::string_view value = value_in(statement);
    if (!value.starts_with('[') || !value.ends_with(']')) reader.arrayBounds('\n', '\n');
    std::istringstream input{statement};
    std::vector<CLI::ConfigItem> items = reader.from_config(input);
    // It reads a key alone as KEY = true, which would name a directory "true".
    if (items.size() != 1 || value.empty() || statement.find('=') == std::string::npos) {
        throw bad_config(place, fmt::format("{} sets nothing; write KEY = VALUE, or # before a comment",
                                            quote(statement)));
    }
    if ((value.starts_with('"') || value.starts_with('\'')) && value.back() != value.front())
        throw bad_config(place,
                         fmt::format("{} goes on after its closing quote; end it there", quote(statement)));
    std::erase(items.front().inputs, "");
    Setting setting{lower_case(items.front().fullname()),
                    fmt::format("{}", fmt::join(items.front().inputs, ",")), place};
    std::ranges::replace(setting.key, '_', '-');
    return setting;
}

}  // namespace

// CLI11 gets one statement at a time, since it counts no lines and skips what it does not understand.
std::vector<Setting> read_config_file(const std::string& path) {
    std::vector<Setting> settings;
    std::istringstream lines{config_text(path)};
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
