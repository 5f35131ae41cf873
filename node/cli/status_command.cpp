// raa status: who is up, who holds what, and who is next.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/deadlocks.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/cli/status_text.hpp"
#include "node/cli/status_watch.hpp"
#include "node/client/channel.hpp"
#include "node/show/json_output.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view status_help =
    R"(Show the members, holders, waiters and deadlocks of the whole group.

Usage: raa status [OPTIONS] [NAME]

With NAME, it shows only that lock.

{options}

Exit code: 0 if this node can grant locks, or with --safe-to-restart if any one member may be
restarted, and otherwise 69; 64 wrong usage; 77 no permission.

Examples:
  raa status --node 1235
  raa status --wait 30s >/dev/null && raa lock migrate ./migrate.sh
  systemctl restart raa && raa status --wait 1m --safe-to-restart
  raa status leader --watch --json | jq --unbuffered -r '.holders[].label'
  raa status --json | jq '.locks[].holders[].command'
)";

constexpr Duration retry_pause = 50ms;

// The first status that is `good`, or else the last.
call::Status inspect(const Destination& node, const std::optional<std::string>& lock, Instant until,
                     const std::function<bool(call::Status&)>& good) {
    while (true) {
        const bool last = host_instant() >= until;
        try {
            Channel channel{node, "raa status"};
            call::Status status = lock ? inspect_spellings(channel, *lock)
                                       : expect<call::Status>(channel.call(call::Inspect{}));
            if (good(status) || last) return status;
        } catch (const Failure& failure) {
            if (failure.code() != ExitCode::unavailable || host_instant() >= until) throw;
        }
        poll_until({}, std::min(until, host_instant() + retry_pause));
    }
}

// Follows the statuses of one `--safe-to-restart`.
class RestartWatch {
public:
    explicit RestartWatch(Instant until) : until_{until} {}

    // Nothing is lacking, or no wait would help.
    bool settled(const call::Status& status) {
        lacking_ = printable(fmt::format(
            "{}", fmt::join(status.restart_obstacles.value_or(std::vector<std::string>{}), "; ")));
        if (lacking_.empty() || status.settings.size < 3) return true;
        if (const Instant now = host_instant(); now < until_ && now >= quiet_until_ && said_ != lacking_) {
            say("waiting: " + (said_ = lacking_));
            quiet_until_ = now + 1s;
        }
        return false;
    }

    [[nodiscard]] const std::string& lacking() const { return lacking_; }

private:
    Instant until_;
    Instant quiet_until_{};
    std::string lacking_;
    std::string said_;
};

}  // namespace

int status_command(Words words) {
    ClientLine line{"raa status", status_help};
    bool json = false;
    bool for_restart = false;
    bool watching = false;
    std::optional<Duration> wait;
    line.flag("--json", "print one JSON object", json);
    line.flag("--watch", "print who holds NAME, and again at each change, until interrupted", watching);
    line.option("-w,--wait", "D", "wait this long for the node to start and to be ready, such as 10s", wait,
                parse_duration);
    line.flag("--safe-to-restart", "ask instead whether the group can do without any one member",
              for_restart);
    const std::vector<std::string> operands = line.parse(words);
    if (operands.size() > 1) throw line.misuse("raa status shows one lock or all; give one name, or none");
    std::optional<std::string> lock;
    if (!operands.empty()) check_name(lock.emplace(operands.front()), "a lock name");
    if (watching && !lock) throw line.misuse("--watch follows one lock; give its name, or use raa-monitor");
    if (lock && for_restart)
        throw line.misuse("--safe-to-restart is about the whole group; give no lock's name");

    const Instant until = host_instant() + wait.value_or(0s);
    const Destination node = line.node();
    if (watching) watch_holders(node, *lock, json, until);
    RestartWatch watch{until};
    call::Status status = inspect(node, lock, until, [&](call::Status& latest) {
        return for_restart ? watch.settled(latest) : grants(latest);
    });
    const std::vector<Deadlock> deadlocks = deadlocks_in(status, !lock, node);
    arrange_claims(status.claims, lock);
    if (json) {
        fmt::print("{}\n", to_json(status, deadlocks));
    } else if (lock) {
        print_one_lock(*lock, status, deadlocks);
    } else {
        print_status(status, deadlocks);
    }
    std::fflush(stdout);

    if (!for_restart) {
        if (grants(status)) return 0;
        throw Failure{ExitCode::unavailable, fmt::format("{} cannot grant locks: {}", printable(status.node),
                                                         printable(status.summary))};
    }
    if (!watch.lacking().empty())
        throw Failure{ExitCode::unavailable, "not safe to restart a member: " + watch.lacking()};
    if (!status.reclaims) {
        say(fmt::format(
            "the group can do without any one member, but a restart ends that member's own jobs under {}; "
            "let them end first",
            name_of(status.settings.algorithm)));
    }
    return 0;
}

}  // namespace raa::cli
