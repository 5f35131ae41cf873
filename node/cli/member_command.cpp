// raa member: list the members, or change them while the group keeps granting.
#include <fmt/format.h>

#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/status_text.hpp"
#include "node/show/json_output.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view member_help = R"(List the members, or change them while the group keeps granting.

Usage: raa member list [--json]
       raa member add HOST:PORT       start that node with --join, before or after this
       raa member remove HOST:PORT    a live member is drained first, and then exits
       raa member replace OLD NEW     add NEW, then remove OLD

{options}

A change runs on any member, and returns when another may follow. One that was interrupted is
finished or undone by the next. To call off a removal, add that member.

Exit code: 0 done; 1 the time ran out; 64 wrong usage, or no such member; 69 no node, or the
change is refused; 77 this user is neither root nor the node's.

Examples:
  raa serve -l 0.0.0.0:1234 --advertise delta:1234 --secret-file secret --join alpha:1234
  sudo raa member add delta:1234
  sudo raa member replace beta:1234 epsilon:1234
)";

int list(const ClientLine& line, bool json) {
    Channel channel{line.node(), "raa member"};
    const call::Status status = glance(channel);
    json ? fmt::print("{}\n", members_to_json(status)) : print_members(status);
    return 0;
}

int change(const ClientLine& line, const call::Change& wanted) {
    Channel channel{line.node(), "raa member"};
    Notice notice = channel.call(wanted);
    for (; std::holds_alternative<call::Progress>(notice.what); notice = channel.next_notice())
        say(printable(std::get<call::Progress>(notice.what).text));
    if (const auto* failed = std::get_if<call::Failed>(&notice.what);
        failed != nullptr && failed->error == call::Error::busy) {
        say(failed->text);
        return 1;
    }
    const std::int64_t size = expect<call::Value>(std::move(notice)).value;
    if (wanted.add) fmt::print("{} is a member; ", wanted.add->text());
    if (wanted.remove) fmt::print("{} is removed; ", wanted.remove->text());
    fmt::print("the group has {} member{}\n", size, size == 1 ? "" : "s");
    return 0;
}

}  // namespace

int member_command(Words words) {
    ClientLine line{"raa member", member_help};
    call::Change wanted;
    bool json = false;
    bool force = false;
    line.option("-w,--wait,--timeout", "D",
                "give up after this long, such as 30s or 2h (default: never, but 2m for a new node to call)",
                wanted.wait, parse_duration);
    line.flag("--force",
              "remove or replace a member that does not answer, although the values of its eventcounts are "
              "lost with it",
              force);
    line.flag("--json", "list them as JSON", json);
    const std::vector<std::string> operands = line.parse(words);
    if (operands.empty()) throw line.misuse("say what to do: list, add, remove or replace");
    const std::string verb = lower_case(operands.front());
    const auto expect_addresses = [&](std::size_t count, std::string_view shape) {
        const std::vector<Address> addresses = parse_addresses({operands.begin() + 1, operands.end()});
        if (addresses.size() != count) throw line.misuse(fmt::format("raa member {} takes {}", verb, shape));
        return addresses;
    };

    if (force && (verb == "list" || verb == "add"))
        throw line.misuse("--force is for raa member remove and replace; leave it out");
    if (force) wanted.force = true;
    if (verb == "list") {
        expect_addresses(0, "no address; name a node with --node");
        if (wanted.wait) throw line.misuse("raa member list waits for nothing; leave out --wait");
        return list(line, json);
    }
    if (verb == "add" || verb == "remove") {
        (verb == "add" ? wanted.add : wanted.remove) = expect_addresses(1, "one HOST:PORT at a time").front();
    } else if (verb == "replace") {
        const std::vector<Address> both = expect_addresses(
            2, "two different addresses, OLD and NEW; a new host at the old address needs only --join");
        wanted.remove = both.front();
        wanted.add = both.back();
    } else {
        throw line.misuse(fmt::format("{} is not list, add, remove or replace", quote(operands.front())));
    }
    if (json) throw line.misuse("--json is for raa member list; leave it out");
    return change(line, wanted);
}

}  // namespace raa::cli
