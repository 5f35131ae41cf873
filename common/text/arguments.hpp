// The one option parser, of every command. It is getopt_long, as flock's is: that bundles short options, and
// can stop at a job's command, whose arguments must arrive untouched.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/clock/time.hpp"
#include "common/error.hpp"

namespace raa {

using Words = std::span<const char* const>;  // from the command's own name on

// Thrown once --help or --version has been printed.
struct Answered {};

class Arguments {
public:
    enum class Syntax : std::uint8_t {
        strict,  // so that --node is not taken for --nodes, nor -1 for a peer
        flock,   // a long option may be shortened, and a negative number is an operand
    };
    using Names = std::vector<const char*>;

    // `command` reads like "raa lock". --help and --version are built in.
    Arguments(std::string command, std::string help, Syntax syntax = Syntax::strict);

    // `letters` are the short forms, and `names` the long ones. Of an option given twice, the last counts.
    void flag(std::string_view letters, Names names, std::function<void()> set);
    void flag(std::string_view letters, Names names, bool& value);  // also as --name=false
    void option(std::string_view letters, Names names, std::function<void(const char*)> set);
    void option(std::string_view letters, Names names, std::optional<std::string>& value);
    void duration(std::string_view letters, Names names, std::optional<Duration>& value);

    // Returns the operands. After `own_operands` of them, the next one starts a job's command, and from there
    // on nothing is an option. Throws Answered or misuse().
    std::vector<std::string> parse(Words words, std::size_t own_operands = SIZE_MAX);

    // After parse(): sets the option with this long name, unless the line has. Throws misuse().
    void fall_back_on(std::string_view name, const std::string& value);

    [[nodiscard]] Failure misuse(std::string_view fault) const;
    // Throws misuse(). `what` reads like "-E".
    [[nodiscard]] std::int64_t integer(std::string_view text, std::string_view what, std::int64_t least,
                                       std::int64_t most) const;

private:
    struct Option {
        std::string letters;
        Names names;
        int has_arg{};  // as in getopt(3)
        std::function<void(const char*)> set;
        bool given{};
    };

    [[nodiscard]] bool is_option(std::string_view word) const;
    [[nodiscard]] bool is_name(std::string_view name) const;
    void check_spelling(std::string_view word) const;
    [[nodiscard]] std::string likely_meant(std::string_view word) const;
    [[nodiscard]] Failure unknown(std::string_view word) const;

    std::string command_;
    Syntax syntax_;
    std::vector<Option> options_;
};

}  // namespace raa
