#include "common/options/cli11.hpp"

#include <CLI/CLI.hpp>

namespace raa {
namespace {

constexpr std::size_t names_width = 31;
constexpr std::size_t help_width = 65;

// CLI11 wraps help only from version 2.5 on.
std::string wrapped(std::string_view help) {
    std::string text{help};
    for (std::size_t start = 0; text.size() - start > help_width; ++start) {
        start = text.rfind(' ', start + help_width);
        text.at(start) = '\n';
    }
    return text;
}

CLI::Option* declare(CLI::App& app, const Option& option, CLI::callback_t take, std::string help = "") {
    return app.add_option(std::string{option.names}, std::move(take), std::move(help))
        ->expected(option.is_flag() ? 0 : 1);
}

}  // namespace

std::vector<Setting> parse_with_cli11(const std::vector<const Option*>& options,
                                      std::vector<std::string> words) {
    std::vector<Setting> settings;
    CLI::App app;
    app.set_help_flag();
    for (const Option* option : options) {
        const auto take = [&settings, key = option->key()](const CLI::results_t& values) {
            settings.push_back({std::string{key}, values.front(), "--" + std::string{key}});
            return true;
        };
        declare(app, *option, take)->trigger_on_parse();
    }
    std::ranges::reverse(words);  // as CLI11 wants them
    app.parse(words);
    return settings;
}

std::string help_from_cli11(const std::vector<Option>& options) {
    CLI::App app;
    app.set_help_flag();
    for (const Option& option : options) {
        declare(app, option, {}, wrapped(option.help))
            ->option_text(option.value_name)
            ->group(option.help.empty() ? "" : "Options");
    }
    CLI::Formatter formatter;
    formatter.column_width(names_width);
    return formatter.make_groups(&app, CLI::AppFormatMode::Normal);
}

}  // namespace raa
