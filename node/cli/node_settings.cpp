#include "node/cli/node_settings.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "common/options/spelling.hpp"
#include "node/cli/config_file.hpp"

namespace raa::cli {
namespace {

// The two options of a pair are one choice, so a source that makes the choice wins over both.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> rivals{
    {{"state-dir", "ephemeral"}, {"ephemeral", "state-dir"}, {"verbose", "quiet"}, {"quiet", "verbose"}}};

// Whether the option is set, and if it is a flag, not to false.
bool chosen(std::string_view key, const std::vector<Setting>& settings, const CommandLine& line) {
    const Setting* last = last_of(key, settings);
    return last != nullptr && !(line.find("--" + last->key)->is_flag() && is_false(last->value));
}

bool is_overridden(std::string_view key, const std::vector<Setting>& higher, const CommandLine& line) {
    const auto* pair = std::ranges::find(rivals, key, &decltype(rivals)::value_type::first);
    return last_of(key, higher) != nullptr || (pair != rivals.end() && chosen(pair->second, higher, line));
}

// RAA_STATE_DIR for state-dir.
std::string variable_for(std::string_view key) {
    std::string name = "RAA_";
    for (const char letter : key) name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    return name;
}

// An empty variable counts as unset, since a template such as Compose's leaves one for a missing value. Other
// variables that start with RAA_ are no error: clients, jobs and Kubernetes have their own.
std::vector<Setting> from_environment(const std::vector<Setting>& higher, const CommandLine& line) {
    std::vector<Setting> settings;
    for (const Option& option : line.options()) {
        const std::string variable = variable_for(option.key());
        const char* value = std::getenv(variable.c_str());
        if (!option.set || value == nullptr || trim(value).empty()) continue;
        // People export this one for the monitor and keygen too, so it is only a default, which
        // net::load_secret applies.
        if (option.key() == "secret-file") continue;
        if (is_overridden(option.key(), higher, line)) continue;
        settings.push_back({std::string{option.key()}, std::string{trim(value)}, variable});
    }
    return settings;
}

void check_key(const Setting& setting, const CommandLine& line) {
    const Option* option = line.find("--" + setting.key);
    if (option == nullptr) {
        const std::string meant = likely_meant(setting.key, line.options());
        throw line.misuse(
            fmt::format("{}: {} is not a key{}", setting.origin, quote(setting.key),
                        meant.starts_with("--") ? fmt::format(" (did you mean {}?)", meant.substr(2)) : ""));
    }
    if (!option->set || setting.key == "config" || setting.key == "check")
        throw line.misuse(
            fmt::format("{}: {} cannot be set in this file", setting.origin, quote(setting.key)));
}

std::vector<Setting> from_file(const Setting& config, const std::vector<Setting>& higher,
                               const CommandLine& line) {
    std::vector<Setting> settings;
    for (const Setting& setting : read_config_file(config.value, config.origin)) {
        check_key(setting, line);
        if (is_overridden(setting.key, higher, line)) continue;
        settings.push_back({setting.key, setting.value, fmt::format("{}: {}", setting.origin, setting.key)});
    }
    return settings;
}

}  // namespace

const Setting* last_of(std::string_view key, const std::vector<Setting>& settings) {
    const auto last = std::ranges::find(settings.rbegin(), settings.rend(), key, &Setting::key);
    return last == settings.rend() ? nullptr : &*last;
}

std::vector<std::string> add_environment_and_file(std::vector<Setting>& settings, const CommandLine& line) {
    std::vector<std::string> sources;
    for (const Setting& setting : from_environment(settings, line)) {
        settings.push_back(setting);
        sources.push_back(setting.origin);
    }
    if (const Setting* config = last_of("config", settings)) {
        sources.push_back(quote(config->value));
        std::ranges::move(from_file(*config, settings, line), std::back_inserter(settings));
    }
    return sources;
}

}  // namespace raa::cli
