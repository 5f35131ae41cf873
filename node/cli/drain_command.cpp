// raa drain: have this node grant nothing new, and wait for its holds to end.
#include <fmt/format.h>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/show/claims.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view drain_help =
    R"(Have this host's node grant nothing new, and wait until its holds have ended.

Usage: raa drain [OPTIONS]

{options}

New requests here wait, and a try exits 69. Other hosts go on. The node stays drained if this
command gives up or is interrupted.

Exit code: 0 no lock is held here; 1 the time ran out, or the drain was undone; 64 wrong usage;
69 no node; 77 this user is neither root nor the node's.

Examples:
  sudo raa drain --wait 1h && sudo reboot
  sudo raa drain --undo
)";

constexpr Duration between_looks = 100ms;
constexpr Duration between_reports = 30s;
constexpr std::size_t most_holds_shown = 10;

void say_what_is_held(Channel& channel) {
    const auto status = expect<call::Status>(channel.call(call::Inspect{}));
    const Names names = names_in(status);
    std::size_t holds = 0;
    for (const Claim& claim : status.claims) {
        if (!claim.token || claim.member != status.self) continue;
        if (++holds <= most_holds_shown)
            say(fmt::format("waiting for {}, {}", quote(claim.lock), describe(claim, names)));
    }
    if (holds > most_holds_shown) say(fmt::format("and for {} more", holds - most_holds_shown));
}

int await_holders(Channel& channel, std::optional<Duration> wait) {
    const Instant until = wait ? host_instant() + *wait : never;
    for (Instant report_at{};; poll_until({}, std::min(until, host_instant() + between_looks))) {
        const call::Status status = glance(channel);
        if (!status.draining) {
            say("the drain was undone, or the node has restarted; run `raa drain` again");
            return 1;
        }
        if (!status.holding) return 0;
        if (host_instant() >= report_at) {
            say_what_is_held(channel);
            report_at = host_instant() + between_reports;
        }
        if (wait && host_instant() >= until) {
            say(fmt::format(
                "locks are still held here after {}; the node stays drained, so wait again or run "
                "`raa drain --undo`",
                exactly(*wait)));
            return 1;
        }
    }
}

}  // namespace

int drain_command(Words words) {
    ClientLine line{"raa drain", drain_help};
    std::optional<Duration> wait;
    bool undo = false;
    line.option("-w,--wait,--timeout", "D", "give up after this long, such as 30s or 2h (default: never)",
                wait, parse_duration);
    line.flag("--undo", "grant again; a restart of the node does that too", undo);
    if (const std::vector<std::string> operands = line.parse(words); !operands.empty()) {
        throw line.misuse(fmt::format("raa drain takes no {}; it drains this host's node, which --node names",
                                      quote(operands.front())));
    }
    if (undo && wait) throw line.misuse("--undo waits for nothing; leave out --wait");

    Channel channel{line.node(), "raa drain"};
    const std::string node = printable(glance(channel).node);
    expect<call::Value>(channel.call(call::Drain{.undo = undo}));
    if (const int code = undo ? 0 : await_holders(channel, wait); code != 0) return code;
    fmt::print("{} {}\n", node, undo ? "is not drained" : "is drained, and holds no lock");
    return 0;
}

}  // namespace raa::cli
