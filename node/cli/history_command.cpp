// raa history: who had which lock, from every member's records.
#include <fmt/format.h>

#include <cstdio>
#include <set>

#include "common/text/date.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/cli/past_holds.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view history_help = R"(Show who has held locks in the whole group, oldest first.

Usage: raa history [OPTIONS] [NAME]

{options}

Each member records its own clients' holds. The last line, on stderr, says from when the history is
complete; in JSON each object has that time too, as complete_from.

Exit code: 0; 64 wrong usage; 69 no node, or a member did not answer, so that only the others' holds
are listed; 77 no permission.

Examples:
  raa history backup --since 12h
  raa history --json | jq -c 'select(.reason != "released" or .exit_code > 0)'
)";

struct Gathered {
    PastHolds holds;
    bool all_answered = true;
    Completeness complete_from;  // of those that answered
    std::string shortest;        // the member whose history goes back no further than that
};

// Asks all members at once, and each for one page after another.
Gathered gather_history(Channel& channel, const call::Status& status,
                        const std::vector<HistoryFilter>& filters) {
    Gathered gathered;
    std::map<CallId, std::pair<const MemberView*, HistoryFilter>> asked;
    std::set<std::string> remarks;
    if (!status.self && status.members.size() < status.settings.size) {
        remarks.insert(
            "the group has yet to form, so the holds of the members that have not called are missing");
        gathered.all_answered = false;
    }
    for (const MemberView& member : status.members) {
        for (const HistoryFilter& one : filters)
            asked[channel.ask(call::History{.member = member.address, .filter = one})] = {&member, one};
    }
    while (!asked.empty()) {
        Notice notice = channel.next_notice();
        auto [from, next] = std::move(asked.extract(notice.call).mapped());
        const MemberView& member = *from;
        if (const auto* failed = std::get_if<call::Failed>(&notice.what)) {
            remarks.insert(fmt::format("{} did not answer, so its holds are missing: {}",
                                       printable(member.name), failed->text));
            gathered.all_answered = false;
            continue;
        }
        HistoryPage& page = std::get<call::Holds>(notice.what).page;
        next.from = page.next;
        if (page.next)
            asked[channel.ask(call::History{.member = member.address, .filter = next})] = {&member, next};
        if (page.gap)
            remarks.insert(printable(fmt::format("holds may be missing: {} {}", member.name, *page.gap)));
        auto& [all, commands] = gathered.complete_from;
        if (page.complete_from > all) {
            all = *page.complete_from;
            gathered.shortest = member.name;
        }
        // An earlier release has one time for all holds.
        commands =
            std::max(commands, page.commands_complete_from.value_or(page.complete_from.value_or(commands)));
        for (HoldRecord& record : page.records) gathered.holds.add(std::move(record), member.name);
    }
    for (const std::string& remark : remarks) say(remark);
    return gathered;
}

// Only a status shows that a durable hold goes on.
std::vector<call::Status> ask_holders(Channel& channel, const std::vector<HistoryFilter>& filters) {
    std::vector<call::Status> statuses;
    statuses.reserve(filters.size());
    for (const HistoryFilter& filter : filters)
        statuses.push_back(expect<call::Status>(channel.call(call::Inspect{.lock = filter.lock})));
    return statuses;
}

// It says that there was no such hold only about a time for which every member vouches.
std::string verdict(const Gathered& gathered, std::optional<WallTime> since, bool found_any) {
    const auto [all, commands] = gathered.complete_from;
    std::string complete = "complete from " + local_date(all);
    if (commands < all) complete += ", and for commands from " + local_date(commands);
    if (since >= all)
        return (found_any ? "the history is " : "no such hold is on record; the history is ") + complete;
    return fmt::format("{}the history is {}, by the records of {}; holds that ended earlier may be missing",
                       found_any ? "" : "found none; ", complete, printable(gathered.shortest));
}

// The job waited for both spellings of its lock.
void add_wait(PastHold& second, const PastHold& first) {
    if (second.waited && first.waited) *second.waited += *first.waited;
}

}  // namespace

int history_command(Words words) {
    ClientLine line{"raa history", history_help};
    bool json = false;
    std::optional<Duration> since;
    line.option("--since", "D", "only what was held in this last while, such as 12h", since, parse_duration);
    line.flag("--json", "print one JSON object a line", json);
    const std::vector<std::string> operands = line.parse(words);
    if (operands.size() > 1)
        throw line.misuse(
            fmt::format("raa history takes one NAME or none; leave out {}", quote(operands[1])));
    HistoryFilter filter;
    if (!operands.empty()) check_name(filter.lock.emplace(operands.front()), "a lock name");

    Channel channel{line.node(), "raa history"};
    std::vector<HistoryFilter> filters{filter};
    if (const auto spellings = spellings_of(channel, filter.lock.value_or("")); spellings.size() > 1)
        filters.push_back({spellings.back()});
    const std::vector<call::Status> before = ask_holders(channel, filters);
    const call::Status& status = before.front();
    for (HistoryFilter& one : filters) {
        if (since) one.since = status.time - *since;  // the records go by the group's clock
    }

    Gathered gathered = gather_history(channel, status, filters);
    for (const call::Status& one : before) gathered.holds.add_durable_holders(one);
    if (gathered.holds.has_unexplained()) {  // they may have begun since the first status
        for (const call::Status& one : ask_holders(channel, filters)) gathered.holds.add_durable_holders(one);
    }
    if (status.omitted > 0)
        say("there are too many holders to list, so some durable holds are missing or shown as no longer "
            "held; "
            "ask about one lock");
    const std::optional<Completeness> complete_from =
        gathered.all_answered ? std::optional{gathered.complete_from} : std::nullopt;
    std::vector<PastHold> holds = gathered.holds.take();
    if (filter.lock) drop_first_spellings(holds, &PastHold::latest, add_wait);
    for (const PastHold& hold : holds)
        fmt::print("{}\n", json ? json_of(hold, complete_from) : line_of(hold));
    std::fflush(stdout);  // so that the verdict comes last where both streams go to one file
    if (!gathered.all_answered)
        throw Failure{ExitCode::unavailable, "the history is incomplete; ask again when every member is up"};
    say(verdict(gathered, filters.front().since, !holds.empty()));
    return 0;
}

}  // namespace raa::cli
