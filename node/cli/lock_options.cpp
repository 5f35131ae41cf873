#include "node/cli/lock_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>

#include "common/text/text.hpp"

namespace raa::cli {
namespace {

// To flock, all paths to one file are one lock. A name such as jobs/backup is a path only where it could be.
void warn_if_path(const std::string& name) {
    namespace fs = std::filesystem;
    const fs::path path{name};
    std::error_code error;
    const bool relative = path.is_relative() && (*path.begin() == "." || *path.begin() == ".." ||
                                                 fs::is_directory(path.parent_path(), error) ||
                                                 (path.has_extension() && fs::is_regular_file(path, error)));
    const std::string plain = fs::absolute(path, error).lexically_normal();
    if (!relative && (path.is_relative() || plain == name)) return;
    say(
        fmt::format("warning: {} looks like {}, but a lock's name is only text, so {} is another lock; give "
                    "every script the same name",
                    quote(name), relative ? "a relative path" : "a path", quote(plain)));
}

}  // namespace

std::string LockOptions::shown() const {
    return clip(shell_line.value_or(fmt::format("{}", fmt::join(command, " "))), limits::name_bytes);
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
    arguments.flag("", {"verbose"}, [&] { options.verbose = true; });

    const std::vector<std::string> operands = arguments.parse(words, 1);
    if (operands.empty()) throw arguments.misuse("give the lock's name, and a command to run under it");
    check_name(operands.front(), "a lock name");
    options.acquire.lock = operands.front();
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
    warn_if_path(options.acquire.lock);
}

}  // namespace raa::cli
