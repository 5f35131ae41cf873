#include "common/options/command_line.hpp"

#include <algorithm>
#include <cctype>

#include "common/options/cli11.hpp"
#include "common/options/spelling.hpp"
#include "common/version.hpp"

namespace raa {

CommandLine::CommandLine(std::string command, std::string_view help, Syntax syntax)
    : command_{std::move(command)}, help_{help}, syntax_{syntax} {}

void CommandLine::option(std::string_view names, std::string value_name, std::string_view help,
                         std::function<void(const std::string&)> set) {
    options_.push_back({names, std::move(value_name), help, std::move(set)});
}

void CommandLine::option(std::string_view names, std::string value_name, std::string_view help,
                         std::optional<std::string>& value) {
    option(names, std::move(value_name), help, value, std::identity{});
}

void CommandLine::flag(std::string_view names, std::string_view help, bool& value) {
    option(names, "", help, value, parse_truth);
}

void CommandLine::flag(std::string_view names, std::string_view help, std::function<void()> act) {
    option(names, "", help, [action = std::move(act)](const std::string& text) {
        if (parse_truth(text)) action();
    });
}

std::vector<std::string> CommandLine::parse(Words words, std::size_t own_operands) {
    Typed typed = read(words, own_operands);
    for (const Setting& setting : typed.settings) apply(setting);
    return std::move(typed.operands);
}

// CLI11 never sees an operand. It would take a job's arguments for ours, and split one like [a,b].
CommandLine::Typed CommandLine::read(Words words, std::size_t own_operands) {
    options_.push_back({"-h,--help", "", "print the command's usage, options and examples"});
    options_.push_back({"-V,--version", "", "print the version"});
    options_.push_back({"--declarations"});

    Sorted sorted;
    std::vector<std::string> operands;
    bool after_dashes = false;
    for (auto next = words.begin() + 1; next != words.end();) {
        const std::string_view word = *next++;
        // A lock's name that needs `--` before it may still be followed by options.
        const bool literal = after_dashes && operands.size() != own_operands;
        if (literal || operands.size() > own_operands || !is_option(word)) {
            operands.emplace_back(word);
        } else if (word == "--") {
            after_dashes = true;
            if (next != words.end() && operands.size() == own_operands) operands.emplace_back(*next++);
        } else if (sort_option(word, sorted)) {
            if (next == words.end()) throw misuse(fmt::format("{} needs a value", quote(word)));
            sorted.words.emplace_back(*next++);
        }
    }
    for (const Option* option : sorted.named) {
        if (!option->set) answer(option->key());
    }
    return {parse_with_cli11(sorted.named, std::move(sorted.words)), std::move(operands)};
}

void CommandLine::apply(const Setting& setting) const {
    try {
        find("--" + setting.key)->set(setting.value);
    } catch (const Failure& failure) {
        throw Failure{failure.code(), fmt::format("{}: {}", setting.origin, failure.what())};
    }
}

const Option* CommandLine::find(std::string_view name) const {
    const auto found = std::ranges::find_if(options_, [&](const Option& option) {
        return option.names.find(name) != std::string_view::npos &&
               std::ranges::count(names_of(option), name) != 0;
    });
    return found == options_.end() ? nullptr : &*found;
}

Failure CommandLine::misuse(std::string_view fault) const {
    return {ExitCode::usage, fmt::format("{}; see `{} --help`", fault, command_)};
}

bool CommandLine::is_option(std::string_view word) const {
    if (word.size() < 2) return false;
    if (syntax_ == Syntax::strict) return word.starts_with('-') || typeset_dash_bytes(word) > 0;
    return word.starts_with('-') && std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

// Like flock, it takes the start of a long name for that name, unless two options start so.
std::string CommandLine::in_full(std::string_view name) const {
    if (syntax_ == Syntax::strict || find(name) != nullptr) return std::string{name};
    const auto starts_so = [&](const Option& option) {
        return !option.help.empty() && option.names.find(name) != std::string_view::npos;
    };
    if (std::ranges::count_if(options_, starts_so) != 1) return std::string{name};
    return fmt::format("--{}", std::ranges::find_if(options_, starts_so)->key());
}

// Returns whether the next word is the option's value.
bool CommandLine::sort_option(std::string_view word, Sorted& sorted) const {
    if (word == "-help") word = "--help";
    const auto takes_value = [&](std::string_view name) {
        const Option* option = find(name);
        if (option == nullptr) throw unknown(word);
        if (std::ranges::count(sorted.named, option) == 0) sorted.named.push_back(option);
        return !option->is_flag();
    };
    if (word.starts_with("--")) {
        const std::size_t equals = std::min(word.find('='), word.size());
        const std::string name = in_full(word.substr(0, equals));
        const bool has_value = takes_value(name);
        sorted.words.push_back(has_value ? name : name + std::string{word.substr(equals)});
        // As a word of its own, since CLI11 would take the next word for the value of `--label=`.
        if (has_value && equals < word.size()) sorted.words.emplace_back(word.substr(equals + 1));
        return has_value && equals == word.size();
    }
    // Or -listen would be read as `-l isten`.
    if (!word.starts_with('-') || find(fmt::format("--{}", bare_name(word))) != nullptr) throw unknown(word);
    sorted.words.emplace_back(word);
    for (std::size_t i = 1; i < word.size(); ++i) {
        if (takes_value(std::string{'-', word[i]})) return i + 1 == word.size();
    }
    return false;
}

Failure CommandLine::unknown(std::string_view word) const {
    const std::string meant = likely_meant(word, options_);
    return misuse(fmt::format("{} is not an option of {}{}", quote(word), command_,
                              meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant)));
}

// --declarations is for node/packaging/generate, which makes the man pages and the completion.
void CommandLine::answer(std::string_view key) const {
    if (key == "help") {
        constexpr std::string_view place = "{options}";
        fmt::print("{}", std::string{help_}.replace(help_.find(place), place.size(),
                                                    trim(help_from_cli11(options_))));
    } else if (key == "version") {
        fmt::print("{} {}\n", command_.substr(0, command_.find(' ')), release_version());
    } else {
        for (const Option& option : options_) {
            if (!option.help.empty())
                fmt::print("{}\t{}\t{}\n", option.names, option.value_name, option.help);
        }
    }
    throw Answered{};
}

}  // namespace raa
