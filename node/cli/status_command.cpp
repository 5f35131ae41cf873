// raa status: who is up, who holds what, and who is next.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/cli/claims.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/json_output.hpp"
#include "node/client/channel.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view status_help = R"(Show the members, holders and waiters of the whole group.

Usage: raa status [OPTIONS]

Options:
      --json              print one JSON object
  -w, --wait D            wait this long for the node to start and to be ready, such as 10s
      --node PORT|SOCKET  this host's node (default: $RAA_NODE, or 1234)
  -h, --help    -V, --version

Exit code: 0 if this node can grant locks, and otherwise 69; 64 wrong usage; 77 no permission.

Examples:
  raa status --node 1235
  raa status --wait 30s >/dev/null && raa lock migrate ./migrate.sh
  raa status --json | jq '.locks[].holders[].command'
)";

constexpr Duration retry_pause = 50ms;

call::Status inspect(const LocalNode& node, Instant until) {
    while (true) {
        const bool last = host_instant() >= until;
        try {
            auto status = expect<call::Status>(Channel{node, "raa status"}.call(call::Inspect{}));
            if (status.readiness == Readiness::ready || last) return status;
        } catch (const Failure& failure) {
            if (failure.code() != ExitCode::unavailable || host_instant() >= until) throw;
        }
        poll_until({}, std::min(until, host_instant() + retry_pause));
    }
}

std::string list_members(const call::Status& status, const std::vector<Member>& members) {
    std::vector<std::string> all;
    all.reserve(members.size());
    for (const Member member : members) all.push_back(printable(name_of_member(names_in(status), member)));
    return fmt::format("{}", fmt::join(all, ", "));
}

void print_members(const call::Status& status) {
    std::size_t name_width = std::string_view{"MEMBER"}.size();
    std::size_t address_width = 0;
    for (const MemberView& member : status.members) {
        name_width = std::max(name_width, printable(member.name).size());
        address_width = std::max(address_width, member.address.text().size());
    }
    const auto row = [&](std::string_view name, std::string_view address, std::string_view state,
                         std::string_view version) {
        fmt::print("{:{}}  {:{}}  {:5}  {}\n", name, name_width, address, address_width, state, version);
    };
    row("MEMBER", "ADDRESS", "STATE", "VERSION");
    for (const MemberView& member : status.members) {
        row(printable(member.name), printable(member.address.text()), member.up ? "up" : "DOWN",
            member.version.empty() ? "?" : printable(member.version));
    }
}

void print_locks(const call::Status& status) {
    print_claims(status.claims, names_in(status));
    if (status.omitted > 0) fmt::print("{} more holders and waiters are not shown\n", status.omitted);
    if (!status.unanswered.empty()) {
        fmt::print("no answer from {}, whose clients are not shown\n",
                   list_members(status, status.unanswered));
    }
}

void print(const call::Status& status) {
    const Settings& settings = status.settings;
    fmt::print("{}: {}\n", printable(status.node), printable(status.summary));
    fmt::print("group {} of {}, {}, lease {}\n", quote(settings.group), settings.size,
               name_of(settings.algorithm), exactly(settings.lease));
    if (!status.quorum.empty()) fmt::print("quorum: {}\n", list_members(status, status.quorum));
    fmt::print("\n");
    print_members(status);
    fmt::print("\n");
    print_locks(status);
    print_eventcounts(status.eventcounts);

    fmt::print("\nthis node: Lamport time {}, entries {}", raw(status.lamport), status.entries);
    for (const auto& [kind, count] : status.messages) fmt::print(", {} {}", printable(kind), count);
    fmt::print("\n");
}

}  // namespace

int status_command(Words words) {
    ClientArguments arguments{"raa status", status_help};
    bool json = false;
    std::optional<Duration> wait;
    arguments.flag("", {"json"}, json);
    arguments.duration("w", {"wait"}, wait);
    if (const std::vector<std::string> operands = arguments.parse(words); !operands.empty()) {
        throw arguments.misuse(
            fmt::format("raa status takes no {}; name a node with --node", quote(operands.front())));
    }

    const call::Status status = inspect(arguments.node(), host_instant() + wait.value_or(0s));
    if (json) {
        fmt::print("{}\n", to_json(status));
    } else {
        print(status);
    }
    if (status.readiness == Readiness::ready) return 0;
    std::fflush(stdout);
    throw Failure{ExitCode::unavailable, fmt::format("{} cannot grant locks: {}", printable(status.node),
                                                     printable(status.summary))};
}

}  // namespace raa::cli
