#include "node/lab/cli/prompt.hpp"

#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <tuple>

#include "common/text/text.hpp"
#include "node/lab/cli/player.hpp"
#include "node/lab/stage/expectation.hpp"
#include "node/lab/view/drawing.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr auto prompt_help = R"(Type a number from the list, or any line of a script:
{}Before the first step: nodes NAME..., algorithm NAME, without RULE, tick after.
Also: title TEXT, undo, show, quit, and Enter for the script's next step.
save FILE keeps the steps as a script, or as a diagram if FILE ends in .svg or
.html. save! FILE replaces a file that exists.
)";

class Prompt {
public:
    Prompt(const Script& script, Detail detail, const Drawings& drawings)
        : planned_{script.commands}, played_{script.setup}, detail_{detail}, drawings_{drawings} {}

    Outcome run() {
        rebuild();
        fmt::print("{}Type a number, or a step such as `deliver all`; or undo, save FILE, help, quit.\n",
                   heading(cluster_->trace()));
        print_state(*cluster_);
        drawings_.write(cluster_->trace());
        for (std::string line; ask(line);) {
            try {
                if (!obey(trim(line))) break;
                drawings_.write(cluster_->trace());
            } catch (const Failure& failure) {
                say(failure.what());
                rebuild();  // `deliver all` may have got some way
            }
        }
        print_summary(*cluster_);
        return std::ranges::all_of(history_, &Entry::passed) ? Outcome::pass : Outcome::fail;
    }

private:
    // Beside each played command.
    struct Entry {
        std::size_t cursor{};  // before it
        bool passed{};
    };

    bool ask(std::string& line) {
        fmt::print("\n");
        if (cursor_ < planned_.size()) offer("Enter", planned_[cursor_].text, planned_[cursor_].comment);
        for (std::size_t number = 0; const Cluster::Choice& choice : cluster_->choices())
            offer(std::to_string(++number), choice.command, choice.remark);
        fmt::print("> ");
        std::fflush(stdout);
        const bool answered = static_cast<bool>(std::getline(std::cin, line));
        if (!answered || isatty(STDIN_FILENO) == 0) fmt::print("{}\n", printable(trim(line)));
        return answered;
    }

    static void offer(std::string_view key, std::string_view command, std::string_view remark) {
        fmt::print("{:>7}  {:<{}}{}\n", fmt::format("[{}]", key), command,
                   remark.empty() ? 0 : std::max<std::size_t>(16, command.size() + 2), printable(remark));
    }

    bool obey(std::string_view line) {
        const std::size_t blank = std::min(line.find_first_of(" \t"), line.size());
        const std::string verb = lower_case(line.substr(0, blank));
        if (verb == "quit" || verb == "q" || verb == "exit") return false;
        if (verb.empty()) {
            follow_script();
        } else if (verb == "help" || verb == "?") {
            fmt::print(fmt::runtime(prompt_help), command_forms());
        } else if (verb == "undo" || verb == "u") {
            undo();
        } else if (verb == "show") {
            print_state(*cluster_);
        } else if (verb == "save" || verb == "save!") {
            save(std::string{trim(line.substr(blank))}, verb == "save!");
        } else if (line.find_first_not_of("0123456789") == std::string_view::npos) {
            choose(line);
        } else {
            read(line);
        }
        return true;
    }

    // It goes through `deliver all` a message at a time.
    void follow_script() {
        if (cursor_ == planned_.size()) {
            if (!planned_.empty()) fmt::print("The script has ended. Go on by yourself, or quit.\n");
            return;
        }
        const Command& next = planned_[cursor_];
        const bool unfolds = next.delivers_all() && cluster_->in_flight() > 0;
        perform(unfolds ? parse_command(played_.setup, cluster_->choices().front().command) : next);
        if (!unfolds || cluster_->in_flight() == 0) ++cursor_;
    }

    void choose(std::string_view typed) {
        for (std::size_t number = 0; const Cluster::Choice& choice : cluster_->choices()) {
            if (std::to_string(++number) == typed)
                return take_own(parse_command(played_.setup, choice.command));
        }
        throw wrong_line(fmt::format("{} is not in the list", quote(typed)));
    }

    void read(std::string_view line) {
        Script changed = played_;
        if (const std::optional<Command> command = changed.read(line)) return take_own(*command);
        if (!planned_.empty() && changed.setup.nodes != played_.setup.nodes)
            throw wrong_line("the script's steps need its nodes; start with no file to choose others");
        played_.setup = changed.setup;
        rebuild();
        fmt::print("{}", heading(cluster_->trace()));
    }

    // If it is the script's next step, Enter must not take it again.
    void take_own(const Command& command) {
        const auto meaning = [](const Command& it) {
            return std::tie(it.action, it.claim, it.nodes, it.number, it.request.lock, it.request.mode,
                            it.request.trying, it.names);
        };
        perform(command);
        if (cursor_ < planned_.size() && meaning(planned_[cursor_]) == meaning(command)) ++cursor_;
    }

    void perform(const Command& command) {
        history_.push_back({cursor_, play(*cluster_, command, detail_)});
        played_.commands.push_back(command);
    }

    void undo() {
        if (history_.empty()) throw wrong_line("there is nothing to undo");
        fmt::print("Undone: {}\n", played_.commands.back().text);
        cursor_ = history_.back().cursor;
        history_.pop_back();
        played_.commands.pop_back();
        rebuild();
        print_state(*cluster_);
    }

    // An algorithm cannot step back, but it repeats itself.
    void rebuild() {
        cluster_.emplace(played_.setup);
        for (const Command& command : played_.commands) lab::perform(*cluster_, command);
    }

    void save(const std::string& path, bool overwrite) {
        if (path.empty()) throw wrong_line("name a file, as in: save tie.lab");
        if (std::error_code unknown;
            !overwrite && !saved_.contains(path) && std::filesystem::exists(path, unknown))
            throw wrong_line(
                fmt::format("{} exists; choose another name, or use save! to replace it", quote(path)));
        const Format format = format_of(path).value_or(Format::script);
        write_file(path, format == Format::svg    ? svg_picture(cluster_->trace())
                         : format == Format::html ? html_page(cluster_->trace())
                                                  : played_.text());
        saved_.insert(path);
        fmt::print("Saved {} in {}.\n", counted(cluster_->trace().steps.size(), "step"), quote(path));
    }

    std::vector<Command> planned_;
    std::size_t cursor_ = 0;
    Script played_;
    std::vector<Entry> history_;
    std::optional<Cluster> cluster_;
    Detail detail_;
    const Drawings& drawings_;
    std::set<std::string> saved_;
};

}  // namespace

Outcome prompt(const Script& script, Detail detail, const Drawings& drawings) {
    return Prompt{script, detail, drawings}.run();
}

}  // namespace raa::lab
