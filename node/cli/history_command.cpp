// raa history: who had which lock, from every member's records.
#include <fmt/format.h>

#include <set>

#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/past_holds.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view history_help = R"(Show who has held locks in the whole group, oldest first.

Usage: raa history [OPTIONS] [NAME]

Options:
      --since D           only what was held in this last while, such as 12h
      --json              print one JSON object a line
      --node NODE         this host's PORT or SOCKET (default: $RAA_NODE, or 1234);
                          with a key, any members' HOST:PORT,...
      --key-file FILE     a remote client's key (default: $RAA_KEY_FILE)
  -h, --help    -V, --version

Each member records its own clients' holds. Those that do not answer are named on stderr.

Exit code: 0, also if members did not answer; 64 wrong usage; 69 no node, or one too old to have
a history; 77 no permission.

Examples:
  raa history backup --since 12h
  raa history --json | jq -c 'select(.reason != "released")'
)";

// Asks all members at once, and each for one page after another.
PastHolds gather_history(Channel& channel, const std::vector<MemberView>& members, HistoryFilter filter) {
    PastHolds holds;
    std::map<CallId, const MemberView*> asked;
    std::set<std::string> remarks;
    for (const MemberView& member : members)
        asked[channel.ask(call::History{.member = member.address, .filter = filter})] = &member;
    while (!asked.empty()) {
        Notice notice = channel.next_notice();
        const MemberView& member = *asked.extract(notice.call).mapped();
        if (const auto* failed = std::get_if<call::Failed>(&notice.what)) {
            remarks.insert(fmt::format("{} did not answer, so its holds are missing: {}",
                                       printable(member.name), failed->text));
            continue;
        }
        HistoryPage& page = std::get<call::Holds>(notice.what).page;
        filter.from = page.next;
        if (page.next)
            asked[channel.ask(call::History{.member = member.address, .filter = filter})] = &member;
        if (page.gap)
            remarks.insert(printable(fmt::format("holds may be missing: {} {}", member.name, *page.gap)));
        for (HoldRecord& record : page.records) holds.add(std::move(record), member.name);
    }
    for (const std::string& remark : remarks) say(remark);
    return holds;
}

}  // namespace

int history_command(Words words) {
    ClientArguments arguments{"raa history", history_help};
    bool json = false;
    std::optional<Duration> since;
    arguments.flag("", {"json"}, json);
    arguments.duration("", {"since"}, since);
    const std::vector<std::string> operands = arguments.parse(words);
    if (operands.size() > 1)
        throw arguments.misuse(
            fmt::format("raa history takes one NAME or none; leave out {}", quote(operands[1])));
    HistoryFilter filter;
    if (!operands.empty()) check_name(filter.lock.emplace(operands.front()), "a lock name");

    Channel channel{arguments.node(), "raa history"};
    const call::Status status = glance(channel);
    if (!status.epoch) {  // it would take a History for junk
        throw Failure{ExitCode::unavailable,
                      fmt::format("{} still runs an older raa, which keeps no history; upgrade it, or ask on "
                                  "another host",
                                  printable(status.node))};
    }
    if (since) filter.since = status.time - *since;  // the records go by the group's clock

    const std::vector<PastHold> holds = gather_history(channel, status.members, std::move(filter)).take();
    for (const PastHold& hold : holds) fmt::print("{}\n", json ? json_of(hold) : line_of(hold));
    if (holds.empty() && !json) say("no such hold is on record");
    return 0;
}

}  // namespace raa::cli
