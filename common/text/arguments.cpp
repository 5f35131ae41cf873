#include "common/text/arguments.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>
#include <tuple>
#include <utility>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "common/version.hpp"

namespace raa {
namespace {

constexpr int first_long_code = 256;  // past every letter

// What a word processor makes of - and --: the en dash, the em dash and the minus sign.
constexpr std::array<std::string_view, 3> typeset_dashes{"\u2013", "\u2014", "\u2212"};

std::size_t typeset_dash_bytes(std::string_view word) {
    for (const std::string_view dash : typeset_dashes) {
        if (word.starts_with(dash)) return dash.size();
    }
    return 0;
}

// Without its dashes and its value.
std::string_view bare_name(std::string_view word) {
    word.remove_prefix(typeset_dash_bytes(word));
    word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
    return word.substr(0, word.find('='));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0U : 1U);
            diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
        }
    }
    return row.back();
}

std::optional<bool> truth_of(std::string_view text) {
    const std::string word = lower_case(trim(text));
    for (const char* yes : {"", "1", "t", "y", "true", "yes", "on", "enable"}) {
        if (word == yes) return true;
    }
    for (const char* no : {"0", "f", "n", "false", "no", "off", "disable"}) {
        if (word == no) return false;
    }
    return std::nullopt;
}

}  // namespace

Arguments::Arguments(std::string command, std::string help, Syntax syntax)
    : command_{std::move(command)}, syntax_{syntax} {
    flag("h", {"help"}, [text = std::move(help)] {
        fmt::print("{}", text);
        throw Answered{};
    });
    flag("V", {"version"}, [program = command_.substr(0, command_.find(' '))] {
        fmt::print("{} {}\n", program, release_version());
        throw Answered{};
    });
}

void Arguments::flag(std::string_view letters, Names names, std::function<void()> set) {
    options_.push_back({std::string{letters}, std::move(names), no_argument,
                        [action = std::move(set)](const char*) { action(); }});
}

void Arguments::flag(std::string_view letters, Names names, bool& value) {
    const auto set = [this, &value, name = names.front()](const char* text) {
        const std::optional<bool> truth = text == nullptr ? true : truth_of(text);
        if (!truth) throw misuse(fmt::format("--{} is true or false, and {} is neither", name, quote(text)));
        value = *truth;
    };
    options_.push_back({std::string{letters}, std::move(names), optional_argument, set});
}

void Arguments::option(std::string_view letters, Names names, std::function<void(const char*)> set) {
    options_.push_back({std::string{letters}, std::move(names), required_argument, std::move(set)});
}

void Arguments::option(std::string_view letters, Names names, std::optional<std::string>& value) {
    option(letters, std::move(names), [&value](const char* text) { value = text; });
}

void Arguments::duration(std::string_view letters, Names names, std::optional<Duration>& value) {
    option(letters, std::move(names), [&value](const char* text) { value = parse_duration(text); });
}

std::vector<std::string> Arguments::parse(Words words, std::size_t own_operands) {
    std::string letters = "+:";  // keep the words in order, and leave the messages to us
    std::vector<::option> names;
    for (int code = first_long_code; const Option& known : options_) {
        for (const char letter : known.letters)
            letters += fmt::format("{}{}", letter, known.has_arg == required_argument ? ":" : "");
        for (const char* name : known.names) names.push_back({name, known.has_arg, nullptr, code});
        ++code;
    }
    names.push_back({});

    const auto* argv = const_cast<char* const*>(words.data());
    optind = 0;  // has getopt forget any earlier line
    std::ignore = getopt(1, argv, letters.c_str());

    std::vector<std::string> operands;
    bool after_dashes = false;
    const int count = static_cast<int>(words.size());
    while (optind < count) {
        const std::string_view word = argv[optind];
        // A name that needs `--` before it may still be followed by options.
        const bool literal = after_dashes && operands.size() != own_operands;
        if (literal || operands.size() > own_operands || !is_option(word)) {
            operands.emplace_back(word);
            ++optind;
        } else if (word == "--") {
            after_dashes = true;
            if (++optind < count && operands.size() == own_operands) operands.emplace_back(argv[optind++]);
        } else {
            check_spelling(word);
            const int code = getopt_long(count, argv, letters.c_str(), names.data(), nullptr);
            if (code == ':') throw misuse(fmt::format("{} needs a value", quote(word)));
            if (code == '?') throw unknown(word);
            for (int own = first_long_code; Option & known : options_) {
                const bool by_letter = code < first_long_code &&
                                       known.letters.find(static_cast<char>(code)) != std::string::npos;
                if (code != own++ && !by_letter) continue;
                known.given = true;
                known.set(optarg);
            }
        }
    }
    return operands;
}

void Arguments::fall_back_on(std::string_view name, const std::string& value) {
    for (const Option& known : options_) {
        if (std::find(known.names.begin(), known.names.end(), name) == known.names.end()) continue;
        if (known.has_arg == no_argument)
            throw misuse(fmt::format("{} is for the command line only", quote(name)));
        // An empty value would switch a flag on.
        if (known.has_arg == optional_argument && trim(value).empty())
            throw misuse(fmt::format("{} is true or false, and is empty here", quote(name)));
        if (!known.given) known.set(value.c_str());
        return;
    }
    const std::string meant = likely_meant(name);
    throw misuse(
        fmt::format("{} is not a key{}", quote(name),
                    meant.starts_with("--") ? fmt::format(" (did you mean {}?)", meant.substr(2)) : ""));
}

bool Arguments::is_option(std::string_view word) const {
    if (word.size() < 2) return false;
    if (syntax_ == Syntax::strict) return word.starts_with('-') || typeset_dash_bytes(word) > 0;
    return word.starts_with('-') && std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

bool Arguments::is_name(std::string_view name) const {
    return std::ranges::any_of(options_, [&](const Option& known) {
        return std::find(known.names.begin(), known.names.end(), name) != known.names.end();
    });
}

// Refuses what getopt would misread, such as -listen for `-l isten`.
void Arguments::check_spelling(std::string_view word) const {
    const bool named = is_name(bare_name(word));
    const bool misread = word.starts_with("--") ? !named && syntax_ == Syntax::strict
                                                : (named && word != "-help") || !word.starts_with('-');
    if (misread) throw unknown(word);
}

// Empty if no option is close.
std::string Arguments::likely_meant(std::string_view word) const {
    const std::string typed = lower_case(bare_name(word).substr(0, 64));
    const bool letter_or_port =
        !typed.empty() && typed.find_first_not_of("0123456789", 1) == std::string::npos;
    const bool looks_like_l =
        typed == "1" || typed == "i" || typed == "|" || (typed.size() > 4 && typed[0] == '1');
    std::string best;
    std::size_t least = typed.size() < 5 ? 2 : 3;
    for (const Option& known : options_) {
        if (letter_or_port && known.letters.find(looks_like_l ? 'l' : typed[0]) != std::string::npos)
            return looks_like_l ? "-l, with a small L" : fmt::format("-{}", typed[0]);
        for (const std::string_view name : known.names) {
            const bool shortened = typed.size() > 2 && name.starts_with(typed) && name != typed;
            const std::size_t distance = shortened ? 1 : edit_distance(typed, name);
            if (distance >= least || typed.size() < 2) continue;
            least = distance;
            best = fmt::format("--{}", name);
        }
    }
    return best;
}

Failure Arguments::unknown(std::string_view word) const {
    if (word.starts_with("--") && is_name(bare_name(word)) && word.find('=') != std::string_view::npos)
        return misuse(fmt::format("--{} takes no value, and {} gives one", bare_name(word), quote(word)));
    const std::string meant = likely_meant(word);
    return misuse(fmt::format("{} is not an option of {}{}", quote(word), command_,
                              meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant)));
}

Failure Arguments::misuse(std::string_view fault) const {
    return {ExitCode::usage, fmt::format("{}; see `{} --help`", fault, command_)};
}

std::int64_t Arguments::integer(std::string_view text, std::string_view what, std::int64_t least,
                                std::int64_t most) const {
    std::string_view digits = trim(text);
    if (digits.starts_with('+')) digits.remove_prefix(1);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || end != digits.data() + digits.size() || value < least || value > most) {
        throw misuse(
            fmt::format("{} is a whole number from {} to {}, and {} is not", what, least, most, quote(text)));
    }
    return value;
}

}  // namespace raa
