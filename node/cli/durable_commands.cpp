// raa acquire, raa renew and raa release: a hold that outlives the process which took it.
#include <fmt/format.h>

#include "node/cli/deadlocks.hpp"
#include "node/cli/lock_options.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/cli/nesting.hpp"
#include "node/cli/waiting.hpp"
#include "node/job/signals.hpp"
#include "node/show/json_output.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view acquire_help =
    R"(Take a lock that stays held after this command has exited, and print its fencing token.

Usage: raa acquire NAME --ttl D|never [OPTIONS]

{options}

The hold is on the disks of a majority. It lasts until `raa release`, or until its TTL has passed
since the last `raa renew`, and nothing is killed when it ends. A second acquire by the same user and
owner renews the hold and prints the same token. It keeps the first label, and the longer TTL.
If NAME is a path, give it in full and with no symbolic link.

Exit code: 0 held; 1 somebody else has it, with -n or -w; 64 wrong usage; 69 no node, or no majority
with -n or -w; 75 this owner's hold has been broken; 77 no permission.

Examples:
  raa acquire reboot --limit 2 --owner "$HOSTNAME" --ttl never
  token=$(raa acquire staging --ttl 4h -w 10m --label 'load test')
)";

constexpr std::string_view renew_help = R"(Start the TTL of a hold of `raa acquire` again, from any host.

Usage: raa renew NAME (--token T | --owner TEXT) [OPTIONS]

{options}

Root, the node's user and an admin's key may renew any hold, and others their own. For a longer TTL,
run `raa acquire` again with the same owner.

Exit code: 0 renewed; 64 wrong usage; 69 no node, or no majority within 30 seconds; 75 the hold is
gone or broken; 77 it is another user's hold.

Example:
  raa renew staging --token "$token"
)";

constexpr std::string_view release_help = R"(End a hold of `raa acquire`, from any host.

Usage: raa release NAME (--token T | --owner TEXT) [OPTIONS]

{options}

Root, the node's user and an admin's key may release any hold, and others their own.

Exit code: 0 released; 1 there is no such hold; 64 wrong usage; 69 no node, or no majority within 30
seconds; 77 it is another user's hold.

Example:
  raa release reboot --owner "$HOSTNAME" -E 0
)";

std::optional<Duration> parse_ttl(std::string_view text) {
    if (lower_case(trim(text)) == "never") return std::nullopt;
    const Duration ttl = parse_duration(text);
    if (ttl > Duration::zero() && ttl <= call::Durable::longest_ttl) return ttl;
    throw Failure{ExitCode::usage,
                  "a TTL is above 0, and at most 3,650 days; give one such as 30m, or never"};
}

void parse_lock_name(ClientLine& line, Words words, call::Durable& asked) {
    const std::vector<std::string> operands = line.parse(words);
    if (operands.size() != 1) throw line.misuse("give the name of one lock, and no command");
    check_name(asked.lock = operands.front(), "a lock name");
    if (asked.owner) check_name(*asked.owner, "an owner");
}

// Renews or releases. If the hold is gone, it returns a sentence that says so.
std::optional<std::string> change_hold(ClientLine& line, Words words, call::DurableOperation operation) {
    call::Durable asked{.operation = operation, .wait = call::Durable::usual_wait};
    line.option("--token", "T", "the hold's token, as `raa acquire` printed it", asked.token,
                integer_from<Token>(1, limits::token));
    line.option("--owner", "TEXT", "the hold's owner, as `raa acquire` was given it", asked.owner);
    parse_lock_name(line, words, asked);
    if (asked.token.has_value() == asked.owner.has_value())
        throw line.misuse("give either --token T or --owner TEXT");

    Channel channel{line.node(), fmt::format("raa {}", name_of(operation))};
    Notice answer = channel.call(asked);
    if (std::holds_alternative<call::Stored>(answer.what) ||
        expect<call::Value>(std::move(answer)).value != 0)
        return std::nullopt;
    return fmt::format(
        "{} has no durable hold {}; it has expired, been released or broken, or was never taken; see `raa "
        "status` and `raa history`",
        quote(asked.lock),
        asked.token ? fmt::format("with the token {}", raw(*asked.token)) : "for " + quote(*asked.owner));
}

}  // namespace

int acquire_command(Words words) {
    ClientLine line{"raa acquire", acquire_help};
    call::Durable asked{.remarks = {.job = true}};
    bool has_ttl = false;
    bool json = false;
    int conflict_code = 1;
    line.option("--ttl", "D|never", "how long the hold lasts unless it is renewed (required)",
                [&](const std::string& text) {
                    asked.ttl = parse_ttl(text);
                    has_ttl = true;
                });
    line.option("--owner", "TEXT", "whose hold it is, so that a repeat finds it (default: a new name)",
                asked.owner);
    line.flag("-s,--shared", "hold it with other shared holders", [&] { asked.mode = Mode::shared; });
    line.option("--limit", "K", "be one of at most K holders; --json gives the slot", asked.remarks.limit,
                integer_from<std::uint8_t>(1, limits::slots));
    add_queue_options(line, asked.wait, conflict_code, asked.remarks);
    line.flag("--json", "print the hold as a JSON object", json);
    parse_lock_name(line, words, asked);
    if (!has_ttl) {
        throw line.misuse(
            "give --ttl D, after which a forgotten hold ends, or --ttl never for one that only a "
            "release may end");
    }
    if (asked.remarks.limit && asked.mode)
        throw line.misuse(
            "--limit already lets several in, and -s would let in any number; give one of them");

    Channel channel{line.node(), "raa acquire", say_deadlock};
    // A hold has one name, which any host must be able to release. Every spelling waits for the resolved one.
    if (const std::string resolved = spellings_of(channel, asked.lock).back();
        looks_like_path(asked.lock) && resolved != asked.lock) {
        throw Failure{
            ExitCode::usage,
            fmt::format("{} is a path, and a durable hold would not keep out its other spellings; give {}, "
                        "or a name that is no path",
                        quote(asked.lock), quote(resolved))};
    }
    if (!asked.owner) asked.owner = new_owner();
    if (std::vector<std::uint64_t> within = enclosing_holds(); !within.empty())
        asked.remarks.within = std::move(within);

    defer_fatal_signals();
    Notice answer = somebody_watches()
                        ? call_explaining(channel, asked, asked.lock, [](const call::Status&) {})
                        : next_notice_or_withdraw(channel, channel.ask(asked));
    if (const auto* failed = std::get_if<call::Failed>(&answer.what);
        failed != nullptr && failed->error == call::Error::busy)
        return conflict_code;
    const auto hold = expect<call::Stored>(std::move(answer));
    fmt::print("{}\n", json ? to_json(asked.lock, hold) : std::to_string(raw(hold.token)));
    return 0;
}

int renew_command(Words words) {
    ClientLine line{"raa renew", renew_help};
    if (const std::optional<std::string> gone = change_hold(line, words, call::DurableOperation::renew))
        throw Failure{ExitCode::lock_lost, *gone};
    return 0;
}

int release_command(Words words) {
    ClientLine line{"raa release", release_help};
    int code_if_gone = 1;
    line.option("-E,--conflict-exit-code", "CODE", "the exit code if there is no such hold (default 1)",
                code_if_gone, integer_from<int>(0, 255));
    const std::optional<std::string> gone = change_hold(line, words, call::DurableOperation::release);
    if (gone && code_if_gone != 0) say(*gone);
    return gone ? code_if_gone : 0;
}

}  // namespace raa::cli
