#include "node/cli/lock_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "common/text/text.hpp"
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

void add_queue_options(CommandLine& line, std::optional<Duration>& wait, int& conflict_code,
                       Remarks& remarks) {
    line.flag("-n,--nb,--nonblock,--nonblocking", "fail if somebody holds or awaits the lock",
              [&wait] { wait = Duration::zero(); });
    line.option("-w,--wait,--timeout", "D", "fail after this long, such as 500ms, 2s or 1m30s; 0 is -n", wait,
                [&wait](std::string_view text) {
                    const Duration given = parse_duration(text);
                    return wait == Duration::zero() ? *wait : given;  // -n wins in either order
                });
    line.option("-E,--conflict-exit-code", "CODE", "the exit code of those two failures (default 1)",
                conflict_code, integer_from<int>(0, 255));
    line.option("--label", "TEXT", "shown with the hold, such as this host's address", remarks.label,
                [](std::string_view text) {
                    if (text.size() <= limits::label_bytes && is_utf8(text)) return std::string{text};
                    throw Failure{ExitCode::usage,
                                  fmt::format("a label is UTF-8 text of at most {} bytes; give a shorter one",
                                              limits::label_bytes)};
                });
}

void parse_lock_options(CommandLine& line, Words words, LockOptions& options) {
    add_queue_options(line, options.acquire.wait, options.conflict_code, options.acquire.remarks);
    line.option("-c,--command", "LINE", "run LINE with $SHELL, or /bin/sh", options.shell_line);
    line.flag("-o,--close", "free the lock when the command ends, whatever it leaves running",
              [&] { options.bounds.waits_for_leftovers = false; });
    line.option("--max-hold", "D", "end the command after this long, and exit 124", options.bounds.max_hold,
                parse_duration);
    line.option("--kill-after", "D", "the time between TERM and KILL, where the lease allows it",
                options.bounds.kill_after, parse_duration);
    line.option("--lease", "D", "a shorter lease than the group's, for a quicker take-over", options.lease,
                [](std::string_view text) { return checked_lease(parse_duration(text)); });
    line.flag("--show-command", "show the command's arguments in status and history too",
              options.show_command);
    line.flag("--verbose", "say who is ahead, and how long the wait took", options.verbose);

    const std::vector<std::string> operands = line.parse(words, 1);
    if (operands.empty()) throw line.misuse("give the lock's name, and a command to run under it");
    check_name(operands.front(), "a lock name");
    options.name = options.acquire.lock = operands.front();
    if (options.bounds.max_hold == Duration::zero()) options.bounds.max_hold.reset();  // as for timeout(1)

    options.command.assign(operands.begin() + 1, operands.end());
    if (options.shell_line) {
        if (!options.command.empty())
            throw line.misuse("-c takes the whole shell line as one word; quote it");
        const char* shell = std::getenv("SHELL");
        options.command = {shell != nullptr && *shell != '\0' ? shell : "/bin/sh", "-c", *options.shell_line};
    }
    if (options.command.empty()) {
        throw line.misuse(
            fmt::format("give a command to run under the lock {}", quote(options.acquire.lock)));
    }
}

}  // namespace raa::cli
