#include "node/lab/stage/script.hpp"

#include <fmt/ranges.h>

#include <charconv>

#include "common/text/text.hpp"
#include "common/text/values.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr std::string_view script_version = "1";
constexpr std::size_t longest_name = 16;
constexpr std::string_view default_count = "count";
constexpr std::size_t longest_title = 200;
constexpr std::uint64_t largest_number = 1'000'000;

// By Action, and by Claim.
constexpr auto action_forms = name_list(
    "request NODE [shared] [try] [on LOCK]", "release NODE [on LOCK]", "cancel NODE [on LOCK]",
    "reenter NODE [on LOCK]", "deliver FROM TO [KIND], or deliver all", "overtake FROM TO [PLACE] [KIND]",
    "lose FROM TO [PLACE] [KIND]", "clock NODE TIME", "crash NODE", "evict NODE PEER", "restart NODE",
    "meet NODE PEER", "join NODE", "event NODE NAME", "send FROM TO NAME", "cut EVENT...", "checkpoint TIME",
    "advance NODE [COUNT]", "read NODE [COUNT]", "await NODE [COUNT] VALUE", "expect CLAIM...");
constexpr auto claim_forms =
    name_list("expect holds NODE..., or expect holds nobody", "expect waits NODE...", "expect idle NODE...",
              "expect clock NODE TIME", "expect queue NODE [REQUESTER...]", "expect messages COUNT",
              "expect settled", "expect deadlock", "expect progress", "expect order",
              "expect before EVENT EVENT", "expect concurrent EVENT EVENT", "expect consistent",
              "expect inconsistent", "expect count [COUNT] VALUE", "expect knows NODE [COUNT] VALUE");

template <NamedEnum Enum>
std::optional<Enum> named(std::string_view word) {
    const auto known = names(Enum{});
    const auto* found = std::ranges::find(known, lower_case(word), lower_case);
    return found == known.end() ? std::nullopt : std::optional{static_cast<Enum>(found - known.begin())};
}

std::optional<std::uint64_t> as_number(std::string_view word) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    return error == std::errc{} && end == word.data() + word.size() ? std::optional{number} : std::nullopt;
}

std::string checked_name(const std::string& word) {
    if (characters(word) <= longest_name && printable(word) == word) return word;
    throw wrong_line(
        fmt::format("{} cannot be a name; use at most {} printable characters", quote(word), longest_name));
}

std::vector<std::string> parse_nodes(const std::vector<std::string>& words) {
    const std::optional<std::uint64_t> count = words.size() == 1 ? as_number(words[0]) : std::nullopt;
    if (const std::uint64_t size = count.value_or(words.size()); size < 1 || size > most_nodes)
        throw wrong_line(fmt::format("a run has 1 to {} nodes, and this has {}", most_nodes, size));
    if (count) return lettered_nodes(*count);
    std::set<std::string> taken{"all", "nobody"};
    for (const std::string& word : words) {
        if (!taken.insert(lower_case(checked_name(word))).second)
            throw wrong_line(fmt::format("the name {} is taken; choose another", quote(word)));
    }
    return words;
}

class CommandParser {
public:
    CommandParser(const Setup& setup, std::string_view text) : setup_{setup}, words_{words_of(text)} {
        command_.text = fmt::format("{}", fmt::join(words_, " "));
    }

    Command parse() {
        const std::string verb = take();
        const std::optional<Action> action = named<Action>(verb);
        if (!action) {
            throw wrong_line(
                fmt::format("{} is not a command; there are nodes, algorithm, without, tick, title, {}",
                            quote(verb), fmt::join(names(Action{}), ", ")));
        }
        command_.action = *action;
        form_ = action_forms.at(raw(*action));
        take_event_name();
        operands();
        if (more()) throw misfit(fmt::format("{} does not belong here", quote(words_[next_])));
        return command_;
    }

private:
    // A node or a lock may be called "as" too, so this is only what follows a whole step.
    void take_event_name() {
        const std::size_t least =
            command_.action == Action::request || command_.action == Action::release ? 4 : 5;
        const bool nameable = command_.action == Action::request || command_.action == Action::release ||
                              command_.action == Action::deliver || command_.action == Action::overtake ||
                              command_.action == Action::send;
        if (!nameable || words_.size() < least || lower_case(words_[words_.size() - 2]) != "as" ||
            lower_case(words_[words_.size() - 3]) == "on")
            return;
        command_.event_name = checked_name(words_.back());
        words_.resize(words_.size() - 2);
    }

    void operands() {
        switch (command_.action) {
        case Action::request:
        case Action::release:
        case Action::cancel:
        case Action::reenter:
            node();
            return options();
        case Action::deliver:
            if (accept("all")) return;
            [[fallthrough]];
        case Action::overtake:
        case Action::lose:
            return message();
        case Action::clock:
            node();
            return number();
        case Action::evict:
        case Action::meet:
            return two_nodes();
        case Action::crash:
        case Action::restart:
        case Action::join:
            return node();
        case Action::event:
            node();
            return name();
        case Action::send:
            two_nodes();
            return name();
        case Action::cut:
            name();
            while (more()) name();
            return;
        case Action::checkpoint:
            accept("at");
            return number();
        case Action::advance:
        case Action::read:
            node();
            return eventcount(0);
        case Action::await:
            node();
            eventcount(1);
            return number();
        case Action::expect:
            return claim();
        }
    }

    void options() {
        const bool asks = command_.action == Action::request;
        for (;;) {
            if (accept("on")) {
                command_.request.lock = checked_name(take());
            } else if (asks && accept("shared")) {
                command_.request.mode = Mode::shared;
            } else if (asks && accept("try")) {
                command_.request.trying = true;
            } else {
                return;
            }
        }
    }

    void message() {
        two_nodes();
        const std::uint64_t least = command_.action == Action::overtake ? 2 : 1;
        command_.number = least;
        if (command_.action != Action::deliver && more() && as_number(words_[next_])) number();
        if (command_.number < least) throw misfit(fmt::format("PLACE is {} or more", least));
        if (more()) command_.kind = lower_case(take());
    }

    void claim() {
        const std::string word = more() ? take() : "";
        const std::optional<Claim> claimed = named<Claim>(word);
        if (!claimed) {
            throw wrong_line(fmt::format("{} cannot be expected; choose from {}", quote(word),
                                         fmt::join(names(Claim{}), ", ")));
        }
        command_.claim = *claimed;
        form_ = claim_forms.at(raw(*claimed));
        switch (*claimed) {
        case Claim::holds:
            if (accept("nobody")) return;
            [[fallthrough]];
        case Claim::waits:
        case Claim::idle:
        case Claim::queue:
            node();
            while (more()) node();
            return;
        case Claim::clock:
            node();
            [[fallthrough]];
        case Claim::messages:
            return number();
        case Claim::before:
        case Claim::concurrent:
            name();
            return name();
        case Claim::knows:
            node();
            [[fallthrough]];
        case Claim::count:
            eventcount(1);
            return number();
        default:
            return;
        }
    }

    void name() { command_.names.push_back(checked_name(take())); }

    // Its name may be left out.
    void eventcount(std::size_t words_after) {
        const bool given = words_.size() > next_ + words_after;
        command_.names.push_back(given ? lower_case(checked_name(take())) : std::string{default_count});
    }

    void node() {
        const std::string word = take();
        const auto found = std::ranges::find(setup_.nodes, lower_case(word), lower_case);
        if (found == setup_.nodes.end())
            throw wrong_line(
                fmt::format("{} is not a node; there are {}", quote(word), listed(setup_.nodes)));
        command_.nodes.push_back(static_cast<Member>(found - setup_.nodes.begin()));
    }

    void two_nodes() {
        node();
        node();
        if (command_.nodes[0] == command_.nodes[1]) throw misfit("it takes two different nodes");
    }

    void number() {
        const std::string word = take();
        command_.number = as_number(word).value_or(UINT64_MAX);
        if (command_.number > largest_number)
            throw misfit(fmt::format("{} is not a number from 0 to {}", quote(word), largest_number));
    }

    [[nodiscard]] bool more() const { return next_ < words_.size(); }
    std::string take() {
        if (!more()) throw misfit("the line ends too soon");
        return words_[next_++];
    }
    bool accept(std::string_view keyword) {
        if (!more() || lower_case(words_[next_]) != keyword) return false;
        ++next_;
        return true;
    }
    [[nodiscard]] Failure misfit(std::string_view fault) const {
        return wrong_line(fmt::format("{}; write: {}", fault, form_));
    }

    const Setup& setup_;
    std::vector<std::string> words_;
    std::size_t next_ = 0;
    std::string_view form_;
    Command command_;
};

}  // namespace

Failure at_line(std::string_view file, std::size_t line, const Failure& failure) {
    return wrong_line(fmt::format("{}, line {}: {}", printable(file), line, failure.what()));
}

Command parse_command(const Setup& setup, std::string_view line) {
    return CommandParser{setup, line}.parse();
}

std::optional<Command> Script::read(std::string_view line) {
    const std::size_t hash = std::min(line.find('#'), line.size());
    const std::string code = replaced(line.substr(0, hash), "\u00a0", " ");  // as pasted from a slide
    if (!is_utf8(code) || code.find('\0') != std::string::npos)
        throw wrong_line("this is not UTF-8 text; save the script as that");
    const std::vector<std::string> words = words_of(code);
    if (words.empty()) return std::nullopt;

    const std::string keyword = lower_case(words[0]);
    const std::string_view rest = trim(std::string_view{code}.substr(code.find(words[0]) + words[0].size()));
    const std::vector<std::string> operands(words.begin() + 1, words.end());
    const bool of_header =
        keyword == "nodes" || keyword == "algorithm" || keyword == "without" || keyword == "tick";
    if (of_header && !commands.empty())
        throw wrong_line(fmt::format("`{}` must come before the first step", keyword));

    if (keyword == "nodes") {
        setup.nodes = parse_nodes(operands);
    } else if (keyword == "algorithm") {
        setup.algorithm = parse_algorithm(fmt::format("{}", fmt::join(operands, "-")));
    } else if (keyword == "without") {
        setup.without.merge(parse_rules(rest));
    } else if (keyword == "tick") {
        setup.tick = parse_named<Tick>(rest, "a moment to tick");
    } else if (keyword == "title") {
        if (characters(rest) > longest_title)
            throw wrong_line(fmt::format("a title has at most {} characters; shorten it", longest_title));
        setup.title = printable(rest);
    } else if (keyword == "version") {
        if (operands.size() != 1 || operands[0] != script_version)
            throw wrong_line(fmt::format("this raa-lab reads scripts of version {}, not {}; use a later one",
                                         script_version, quote(rest)));
    } else {
        Command command = parse_command(setup, code);
        command.comment = trim(line.substr(hash));
        return command;
    }
    return std::nullopt;
}

std::string Script::text() const {
    std::string script = fmt::format("version {}\n", script_version);
    if (!setup.title.empty()) script += fmt::format("title {}\n", setup.title);
    script += fmt::format("nodes {}\nalgorithm {}\n", fmt::join(setup.nodes, " "), name_of(setup.algorithm));
    for (const Rule rule : setup.without) script += fmt::format("without {}\n", name_of(rule));
    if (setup.tick != Tick::before) script += fmt::format("tick {}\n", name_of(setup.tick));
    script += '\n';
    for (const Command& command : commands) {
        script += command.comment.empty() ? command.text + '\n'
                                          : fmt::format("{:<24} {}\n", command.text, command.comment);
    }
    return script;
}

Script parse_script(std::string_view text, std::string_view file, const Setup& setup) {
    text = without_byte_order_mark(text);
    Script script{setup};
    for (std::size_t line = 1; !text.empty(); ++line) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        try {
            if (std::optional<Command> command = script.read(text.substr(0, end))) {
                command->line = line;
                script.commands.push_back(std::move(*command));
            }
        } catch (const Failure& failure) {
            throw at_line(file, line, failure);
        }
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return script;
}

std::string command_forms() {
    // In two columns, so that the prompt's help fits a terminal of 80 by 24.
    constexpr std::size_t rows = (action_forms.size() + 1) / 2;
    std::string text;
    for (std::size_t row = 0; row < rows; ++row) {
        const std::string_view beside = rows + row < action_forms.size() ? action_forms.at(rows + row) : "";
        text += fmt::format("  {:<{}}{}\n", action_forms.at(row), beside.empty() ? 0 : 42, beside);
    }
    return text;
}

}  // namespace raa::lab
