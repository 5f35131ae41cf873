// raa lock: wait for the lock, and run a job under it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/cli/claims.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/waiting.hpp"
#include "node/job/front.hpp"
#include "node/job/proc.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view lock_help =
    R"(Run a command under a lock of the whole group, as flock does on one host.

Usage: raa lock [OPTIONS] NAME [--] COMMAND [ARG...]
       raa lock [OPTIONS] NAME -c 'SHELL LINE'

Options:
  -x, -e, --exclusive            hold it alone (the default)
  -s, --shared                   hold it with other shared holders
  -n, --nb, --nonblock           fail if somebody holds or awaits it
  -w, --wait, --timeout D        fail after this long, such as 500ms, 2s or 1m30s; 0 is -n
  -E, --conflict-exit-code CODE  the exit code of those two failures (default 1)
  -c, --command LINE             run LINE with $SHELL, or /bin/sh
      --at-least D               keep the lock until D after the grant, though the command ends sooner
      --verbose                  say who is ahead, and how long the wait took
      --node PORT|SOCKET         this host's node (default: $RAA_NODE, or 1234)
  -h, --help    -V, --version

NAME is text, not a file: ./g and /srv/g are two locks, wherever they lead.

The command gets RAA_LOCK, and the fencing token in RAA_TOKEN. If the lock cannot be renewed, the
command and its descendants get TERM and then KILL, before anybody else can have it.

Exit code: the command's, or 128 + the signal that ended it; 126 or 127 if it could not be run;
64 wrong usage; 69 no node, or no majority; 75 the lock was lost; 77 no permission.

Examples:
  raa lock migrate ./migrate.sh                  wait for the lock, however long
  raa lock -n --at-least 5m backup ./backup.sh   from cron on every host: one of them runs it
  raa lock -s -w 30s catalog -c 'cat *.csv'      one of many readers
)";

constexpr std::size_t most_shown_ahead = 10;

struct Options {
    call::Acquire acquire;
    std::vector<std::string> command;
    std::optional<std::string> shell_line;
    int conflict_code = 1;
    bool verbose{};

    // In `raa status`.
    [[nodiscard]] std::string shown() const {
        return clip(shell_line.value_or(fmt::format("{}", fmt::join(command, " "))), limits::name_bytes);
    }
};

Options parse_lock(Arguments& arguments, Words words) {
    Options options;
    bool trying = false;
    arguments.flag("xe", {"exclusive"}, [&] { options.acquire.mode = Mode::exclusive; });
    arguments.flag("s", {"shared"}, [&] { options.acquire.mode = Mode::shared; });
    arguments.flag("n", {"nb", "nonblock", "nonblocking"}, [&] { trying = true; });
    arguments.duration("w", {"wait", "timeout"}, options.acquire.wait);
    arguments.option("E", {"conflict-exit-code"}, [&](const char* code) {
        options.conflict_code = static_cast<int>(arguments.integer(code, "the code after -E", 0, 255));
    });
    arguments.option("c", {"command"}, [&](const char* line) { options.shell_line = line; });
    arguments.duration("", {"at-least"}, options.acquire.at_least);
    arguments.option("", {"label"}, options.acquire.remarks.label);
    arguments.flag("", {"verbose"}, [&] { options.verbose = true; });
    arguments.flag("o", {"close"}, [] {});  // flock's; a job never inherits the lock

    const std::vector<std::string> operands = arguments.parse(words, 1);
    if (operands.empty()) throw arguments.misuse("give the lock's name, and a command to run under it");
    check_name(operands.front(), "a lock name");
    options.acquire.lock = operands.front();
    if (trying) options.acquire.wait = Duration::zero();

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
    return options;
}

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

std::span<char> own_command_line(Words words) {
    std::size_t size = std::strlen(program_invocation_name) + 1;
    for (const char* word : words) size += std::strlen(word) + 1;
    return {program_invocation_name, size};
}

// Not by pid, which is another number where the node runs if we are in a container. Our request came just
// before the status call, so it is the node's youngest of this command.
const Claim* own_claim(const call::Status& status, const Options& options, Duration waited) {
    const Names names = names_in(status);
    const Claim* own = nullptr;
    for (const Claim& claim : status.claims) {
        if (claim.token || claim.age > waited || name_of_member(names, claim.member) != status.node) continue;
        if (claim.client->command != options.shown()) continue;
        if (own == nullptr || claim.age <= own->age) own = &claim;
    }
    return own;
}

void say_who_is_ahead(const call::Status& status, const Claim* own = nullptr) {
    const Names names = names_in(status);
    std::size_t ahead = 0;
    for (const Claim& claim : status.claims) {
        if (&claim == own) break;
        if (++ahead <= most_shown_ahead)
            say(fmt::format("{} is {}", quote(claim.lock), describe(claim, names)));
    }
    if (ahead > most_shown_ahead) say(fmt::format("{} more are ahead", ahead - most_shown_ahead));
}

void say_why_busy(Channel& channel, const Options& options, const call::Failed& failed) {
    say(failed.text);
    if (options.acquire.wait != Duration::zero()) return;  // a waiter has been told
    const Notice queue =
        next_notice_or_withdraw(channel, channel.ask(call::Inspect{.lock = options.acquire.lock}));
    if (const auto* status = std::get_if<call::Status>(&queue.what)) say_who_is_ahead(*status);
}

// Held, or Failed.
Notice wait_for_lock(Channel& channel, const Options& options) {
    if (!options.verbose && !somebody_watches())
        return next_notice_or_withdraw(channel, channel.ask(options.acquire));
    const Instant asked = host_instant();
    return call_explaining(channel, options.acquire, options.acquire.lock, [&](const call::Status& status) {
        for (const Member silent : status.unanswered) {
            if (status.passed_over && std::ranges::count(*status.passed_over, silent) != 0) {
                say(fmt::format("no answer from {}; only locks that it holds or awaits wait for its lease",
                                printable(name_of_member(names_in(status), silent))));
                continue;
            }
            say(fmt::format("no answer from {}; locks may wait until it is back or its lease has run out",
                            printable(name_of_member(names_in(status), silent))));
        }
        if (options.verbose) say_who_is_ahead(status, own_claim(status, options, host_instant() - asked));
    });
}

}  // namespace

int lock_command(Words words) {
    ClientArguments arguments{"raa lock", lock_help};
    Options options = parse_lock(arguments, words);
    warn_if_path(options.acquire.lock);
    if (!has_own_proc()) {
        throw Failure{ExitCode::io,
                      "/proc is missing or is another PID namespace's, so a job that lost its lock "
                      "could not be ended; mount it with `mount -t proc proc /proc`"};
    }
    const std::optional<Duration> wait = options.acquire.wait;
    const Instant start = host_instant();

    Channel channel{arguments.node(), options.shown()};
    defer_fatal_signals();
    // There is a second round only if the hold went bad before the job could start.
    while (true) {
        const Notice answer = wait_for_lock(channel, options);
        const auto* failed = std::get_if<call::Failed>(&answer.what);
        if (failed != nullptr && failed->error == call::Error::busy) {
            if (options.verbose) say_why_busy(channel, options, *failed);
            return options.conflict_code;
        }
        const Job job{options.command, options.acquire.lock, answer.call, expect<notice::Held>(answer).token,
                      own_command_line(words)};
        if (options.verbose) {
            say(fmt::format("got {} after waiting {} (token {})", quote(job.lock),
                            approximately(host_instant() - start), raw(job.token)));
        }
        if (const std::optional<int> code = run_job(channel, job)) return *code;

        channel.start_afresh();
        if (wait) options.acquire.wait = std::max(start + *wait - host_instant(), Duration::zero());
    }
}

}  // namespace raa::cli
