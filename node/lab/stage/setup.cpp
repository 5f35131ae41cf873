#include "node/lab/stage/setup.hpp"

#include <fmt/ranges.h>

#include <sstream>

#include "common/error.hpp"
#include "common/text/values.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {

std::vector<std::string> lettered_nodes(std::size_t count) {
    std::vector<std::string> nodes;
    while (nodes.size() < count) nodes.emplace_back(1, static_cast<char>('A' + nodes.size()));
    return nodes;
}

std::vector<Member> Setup::members() const {
    std::vector<Member> all;
    while (all.size() < nodes.size()) all.push_back(static_cast<Member>(all.size()));
    return all;
}

std::string Setup::describe() const {
    std::vector<std::string> rules;
    rules.reserve(without.size());
    for (const Rule rule : without) rules.emplace_back(name_of(rule));
    return fmt::format("{}{}{}, {}{}", algorithm == Algorithm::none ? "algorithm none" : name_of(algorithm),
                       rules.empty() ? "" : " without ", listed(rules), counted(nodes.size(), "node"),
                       tick == Tick::after ? ", clocks tick after events" : "");
}

std::vector<std::string> words_of(std::string_view text) {
    std::string spaced{text};
    for (const std::string_view separator : {",", ";", "->", "\u2192"})
        spaced = replaced(spaced, separator, " ");
    std::istringstream stream{spaced};
    std::vector<std::string> words;
    for (std::string word; stream >> word;) words.push_back(word);
    return words;
}

Algorithm parse_algorithm(std::string_view text) {
    return parse_named<Algorithm>(text, "an algorithm");
}

std::set<Rule> parse_rules(std::string_view text) {
    std::vector<std::string> words = words_of(text);
    if (words.empty()) words.emplace_back();  // to be refused
    std::set<Rule> rules;
    for (const std::string& word : words) rules.insert(parse_named<Rule>(word, "a rule"));
    return rules;
}

}  // namespace raa::lab
