// raa eventcount: advance, read and await.
#include <fmt/format.h>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/waiting.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view eventcount_help =
    R"(Use a counter of the whole group that starts at 0 and only rises.

Usage: raa eventcount advance NAME      add 1, and print the new value
       raa eventcount read NAME         print the value
       raa eventcount await NAME VALUE  print the value once it is at least VALUE

{options}

Exit code: 0; 1 await timed out; 64 wrong usage; 65 the owner has lost the value; 69 no node, or
the owner did not answer in time, and an advance may or may not have counted; 77 no permission.

Examples:
  raa eventcount advance ready           on each of three hosts, once it is set up
  raa eventcount await ready 3 -w 5m     wait for all three
)";

call::Count parse_eventcount(CommandLine& line, Words words) {
    call::Count count;
    line.option("-w,--wait,--timeout", "D", "give up after this long, such as 30s or 2h (default: never)",
                count.wait, parse_duration);
    const std::vector<std::string> operands = line.parse(words);

    constexpr auto operations = names(call::Operation{});
    const auto* found = std::ranges::find(operations, operands.empty() ? "" : operands.front());
    if (found == operations.end()) throw line.misuse("say advance, read or await after `raa eventcount`");
    count.operation = static_cast<call::Operation>(found - operations.begin());

    const bool awaits = count.operation == call::Operation::await;
    if (operands.size() != (awaits ? 3 : 2)) {
        throw line.misuse(fmt::format("{} takes a name{}", *found, awaits ? " and a value" : ""));
    }
    check_name(operands[1], "an eventcount's name");
    count.name = operands[1];
    if (awaits) count.value = parse_integer(operands[2], INT64_MIN, INT64_MAX);
    if (count.operation == call::Operation::advance)
        count.advance = AdvanceId{new_caller().caller, 1, host_now().wall};
    return count;
}

// Otherwise the node is gone or frozen, and there is no more to ask it.
bool from_node(const call::Failed& failed) {
    return failed.id != 0;
}

Notice wait_for_owner(Channel& channel, const call::Count& count) {
    if (!somebody_watches()) return channel.call(count);
    return call_explaining(channel, count, count.name, [&](const call::Status& status) {
        if (status.readiness != Readiness::ready) return;
        for (const MemberView& member : status.members) {
            if (member.up) continue;
            say(fmt::format("{} is down; if it owns {}, this waits until it is back", printable(member.name),
                            quote(count.name)));
        }
    });
}

}  // namespace

int eventcount_command(Words words) {
    ClientLine line{"raa eventcount", eventcount_help};
    call::Count count = parse_eventcount(line, words);
    Channel channel{line.node(), "raa eventcount"};
    Notice answer = wait_for_owner(channel, count);
    if (const auto* early = std::get_if<call::Failed>(&answer.what);
        early != nullptr && early->error == call::Error::unavailable && from_node(*early) &&
        await_joining(channel)) {
        count.retry = true;  // an advance keeps its id, and so counts once
        answer = wait_for_owner(channel, count);
    }

    const auto* failed = std::get_if<call::Failed>(&answer.what);
    if (failed != nullptr && failed->error == call::Error::busy && count.value) {
        say(failed->text);
        return 1;
    }
    fmt::print("{}\n", expect<call::Value>(answer).value);
    return 0;
}

}  // namespace raa::cli
