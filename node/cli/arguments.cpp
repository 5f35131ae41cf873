#include "node/cli/arguments.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <cctype>
#include <charconv>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "common/version.hpp"

namespace raa::cli {
namespace {

constexpr int first_long_code = 256;  // past every letter

bool is_option(std::string_view word) {
    const bool negative_number = word.size() > 1 && std::isdigit(static_cast<unsigned char>(word[1])) != 0;
    return word.size() > 1 && word.starts_with('-') && !negative_number;
}

}  // namespace

Arguments::Arguments(std::string command, std::string_view help) : command_{std::move(command)} {
    flag("h", {"help"}, [help] {
        fmt::print("{}", help);
        throw Answered{};
    });
    flag("V", {"version"}, [] {
        fmt::print("raa {}\n", release_version());
        throw Answered{};
    });
    option("", {"node"}, [this](const char* node) { node_ = node; });
}

void Arguments::flag(std::string_view letters, std::vector<const char*> names, std::function<void()> set) {
    options_.push_back(
        {std::string{letters}, std::move(names), false, [set = std::move(set)](const char*) { set(); }});
}

void Arguments::option(std::string_view letters, std::vector<const char*> names,
                       std::function<void(const char*)> set) {
    options_.push_back({std::string{letters}, std::move(names), true, std::move(set)});
}

void Arguments::duration(std::string_view letters, std::vector<const char*> names,
                         std::optional<Duration>& value) {
    option(letters, std::move(names), [&value](const char* text) { value = parse_duration(text); });
}

std::vector<std::string> Arguments::parse(Words words, std::size_t own_operands) {
    std::string letters = "+:";  // keep the words in order, and leave the messages to us
    std::vector<::option> names;
    for (int code = first_long_code; const Option& known : options_) {
        for (const char letter : known.letters)
            letters += fmt::format("{}{}", letter, known.takes_value ? ":" : "");
        for (const char* name : known.names) {
            names.push_back({name, known.takes_value ? required_argument : no_argument, nullptr, code});
        }
        ++code;
    }
    names.push_back({});

    std::vector<std::string> operands;
    bool after_dashes = false;
    const int count = static_cast<int>(words.size());
    while (optind < count) {
        const std::string_view word = words[static_cast<std::size_t>(optind)];
        // A name that needs `--` before it may still be followed by options.
        const bool literal = after_dashes && operands.size() != own_operands;
        if (literal || operands.size() > own_operands || !is_option(word)) {
            operands.emplace_back(word);
            ++optind;
        } else if (word == "--") {
            after_dashes = true;
            if (++optind < count && operands.size() == own_operands) {
                operands.emplace_back(words[static_cast<std::size_t>(optind++)]);
            }
        } else {
            const int code = getopt_long(count, words.data(), letters.c_str(), names.data(), nullptr);
            if (code == ':') throw misuse(fmt::format("{} needs a value", quote(word)));
            if (code == '?') throw misuse(fmt::format("{} is not an option of {}", quote(word), command_));
            for (int own = first_long_code; const Option& known : options_) {
                const bool by_letter = code < first_long_code &&
                                       known.letters.find(static_cast<char>(code)) != std::string::npos;
                if (code == own++ || by_letter) known.set(optarg);
            }
        }
    }
    return operands;
}

Failure Arguments::misuse(std::string_view fault) const {
    return {ExitCode::usage, fmt::format("{}; see `{} --help`", fault, command_)};
}

std::int64_t Arguments::integer(std::string_view text, std::string_view what, std::int64_t least,
                                std::int64_t most) const {
    std::string_view digits = trim(text);
    if (digits.starts_with('+')) digits.remove_prefix(1);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end() || value < least || value > most) {
        throw misuse(
            fmt::format("{} is a whole number from {} to {}, and {} is not", what, least, most, quote(text)));
    }
    return value;
}

}  // namespace raa::cli
