#include "node/cli/lock_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "common/text/text.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/client/program_name.hpp"

namespace raa::cli {

std::string LockOptions::shown() const {
    if (show_command)
        return clip(shell_line.value_or(fmt::format("{}", fmt::join(command, " "))), limits::name_bytes);
    std::string program = program_name(shell_line.value_or(""));
    // Even the first word may be a whole line, or VAR=value, if somebody took `raa lock` for a shell.
    if (program.empty()) program = program_name(command.front());
    return clip(program, limits::name_bytes);
}

void parse_lock_options(Arguments& arguments, Words words, LockOptions& options) {
    bool trying = false;
    std::optional<std::string>& label = options.acquire.remarks.label;
    arguments.flag("n", {"nb", "nonblock", "nonblocking"}, [&] { trying = true; });
    arguments.duration("w", {"wait", "timeout"}, options.acquire.wait);
    arguments.option("E", {"conflict-exit-code"}, [&](const char* code) {
        options.conflict_code = static_cast<int>(arguments.integer(code, "the code after -E", 0, 255));
    });
    arguments.option("c", {"command"}, options.shell_line);
    arguments.duration("", {"max-hold"}, options.bounds.max_hold);
    arguments.duration("", {"kill-after"}, options.bounds.kill_after);
    arguments.option("", {"label"}, label);
    arguments.flag("o", {"close"}, [&] { options.bounds.waits_for_leftovers = false; });
    arguments.flag("", {"show-command"}, options.show_command);
    arguments.flag("", {"verbose"}, [&] { options.verbose = true; });

    const std::vector<std::string> operands = arguments.parse(words, 1);
    if (operands.empty()) throw arguments.misuse("give the lock's name, and a command to run under it");
    check_name(operands.front(), "a lock name");
    options.name = options.acquire.lock = operands.front();
    options.spellings = spellings_of(options.name);
    if (trying) options.acquire.wait = Duration::zero();
    if (options.bounds.max_hold == Duration::zero()) options.bounds.max_hold.reset();  // as for timeout(1)
    if (label && (label->size() > limits::label_bytes || !is_utf8(*label)))
        throw arguments.misuse(fmt::format("a label is UTF-8 text of at most {} bytes; give a shorter one",
                                           limits::label_bytes));

    options.command.assign(operands.begin() + 1, operands.end());
    if (options.shell_line) {
        if (!options.command.empty())
            throw arguments.misuse("-c takes the whole shell line as one word; quote it");
        const char* shell = std::getenv("SHELL");
        options.command = {shell != nullptr && *shell != '\0' ? shell : "/bin/sh", "-c", *options.shell_line};
    }
    if (options.command.empty()) {
        throw arguments.misuse(
            fmt::format("give a command to run under the lock {}", quote(options.acquire.lock)));
    }
}

}  // namespace raa::cli
