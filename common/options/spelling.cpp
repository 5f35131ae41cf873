#include "common/options/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/text/text.hpp"

namespace raa {
namespace {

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

}  // namespace

std::vector<std::string_view> names_of(const Option& option) {
    std::vector<std::string_view> names;
    for (std::size_t start = 0; start < option.names.size(); start += names.back().size() + 1)
        names.push_back(option.names.substr(start, option.names.find(',', start) - start));
    return names;
}

std::size_t typeset_dash_bytes(std::string_view word) {
    // The en dash, the em dash and the minus sign.
    for (const std::string_view dash : {"\u2013", "\u2014", "\u2212"}) {
        if (word.starts_with(dash)) return dash.size();
    }
    return 0;
}

std::string_view bare_name(std::string_view word) {
    word.remove_prefix(typeset_dash_bytes(word));
    word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
    return word.substr(0, word.find('='));
}

std::string likely_meant(std::string_view word, const std::vector<Option>& options) {
    const std::string typed = lower_case(bare_name(word).substr(0, 64));
    if (typed.empty()) return "";
    // One letter, perhaps with a port after it, as in -L1234.
    const bool is_letter = typed.find_first_not_of("0123456789", 1) == std::string::npos;
    const bool looks_like_l =
        typed == "1" || typed == "i" || typed == "|" || (typed.size() > 4 && typed[0] == '1');
    const std::string letter{'-', looks_like_l ? 'l' : typed[0]};
    std::string best;
    std::size_t least = typed.size() < 5 ? 2 : 3;
    for (const Option& option : options) {
        if (option.help.empty()) continue;
        for (const std::string_view name : names_of(option)) {
            if (is_letter && name == letter) return looks_like_l ? "-l, with a small L" : letter;
            if (!name.starts_with("--") || typed.size() < 2) continue;
            const std::string_view bare = name.substr(2);
            const bool shortened = typed.size() > 2 && bare.starts_with(typed) && bare != typed;
            const bool shuffled = std::ranges::is_permutation(typed, bare) && bare != typed;
            const std::size_t distance = shortened || shuffled ? 1 : edit_distance(typed, bare);
            if (distance >= least) continue;
            least = distance;
            best = name;
        }
    }
    return best;
}

}  // namespace raa
