// A command declares its options here, and then has its words parsed.
#pragma once

#include <fmt/ranges.h>

#include <optional>
#include <span>
#include <vector>

#include "common/clock/time.hpp"
#include "common/options/option.hpp"
#include "common/text/values.hpp"

namespace raa {

using Words = std::span<const char* const>;  // from the command's own name on

// Thrown once --help or --version has been printed.
struct Answered {};

class CommandLine {
public:
    enum class Syntax : std::uint8_t {
        strict,  // so that --node is not taken for --nodes, nor -1 for a peer
        flock,   // a long option may be shortened, and a negative number is an operand
    };
    struct Typed {
        std::vector<Setting> settings;
        std::vector<std::string> operands;
    };

    // `command` reads like "raa lock". `help` is the text of --help, with a line `{options}` where they go.
    CommandLine(std::string command, std::string_view help, Syntax syntax = Syntax::strict);

    // The arguments are Option's fields. Of an option given twice, each value is set in turn.
    void option(std::string_view names, std::string value_name, std::string_view help,
                std::function<void(const std::string&)> set);
    // Stores what `convert` makes of the value.
    template <class Value, class Convert>
    void option(std::string_view names, std::string value_name, std::string_view help, Value& value,
                Convert convert) {
        option(names, std::move(value_name), help,
               [&value, convert = std::move(convert)](const std::string& text) { value = convert(text); });
    }
    void option(std::string_view names, std::string value_name, std::string_view help,
                std::optional<std::string>& value);
    void flag(std::string_view names, std::string_view help, bool& value);
    void flag(std::string_view names, std::string_view help, std::function<void()> act);

    // Sets the options, and returns the operands. The operand that follows `own_operands` of them starts a
    // job's command, which is never parsed. Throws Answered or Failure.
    std::vector<std::string> parse(Words words, std::size_t own_operands = SIZE_MAX);

    // The two halves of parse(), for a command that has settings from other sources too.
    Typed read(Words words, std::size_t own_operands = SIZE_MAX);
    void apply(const Setting& setting) const;

    [[nodiscard]] const std::vector<Option>& options() const { return options_; }
    [[nodiscard]] const Option* find(std::string_view name) const;  // by a name like "-w" or "--wait"
    [[nodiscard]] Failure misuse(std::string_view fault) const;

private:
    // What CLI11 is given. It takes about 12,000 instructions to learn each option, which would show in the
    // time of `raa lock`, so it is told only of those that the line names.
    struct Sorted {
        std::vector<std::string> words;
        std::vector<const Option*> named;
    };

    [[nodiscard]] bool is_option(std::string_view word) const;
    [[nodiscard]] std::string in_full(std::string_view name) const;
    bool sort_option(std::string_view word, Sorted& sorted) const;
    [[nodiscard]] Failure unknown(std::string_view word) const;
    void answer(std::string_view key) const;

    std::string command_;
    std::string_view help_;
    Syntax syntax_;
    std::vector<Option> options_;
};

// A value name that lists an enum's words, like "lock|watch|admin".
template <NamedEnum Enum>
std::string one_of() {
    return fmt::format("{}", fmt::join(names(Enum{}), "|"));
}

}  // namespace raa
