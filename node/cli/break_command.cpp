// raa break: end somebody's hold of a lock, from any member.
#include <fmt/format.h>

#include <set>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/show/claims.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view break_help =
    R"(End the holds of a lock, on whichever host, and wait until they have ended.

Usage: raa break NAME [OPTIONS]

{options}

The holder's job is ended as for a lost lock, and is dead before the lock moves on. Its `raa lock`
exits 75. A lock that `raa lock --at-least` still keeps is freed too. Root, the node's user and an
admin's key may break any hold, and others their own.

With --grace, the job gets TERM at once, and keeps the lock for up to D while it finishes.

Nobody can stop the owner of a durable hold. So that hold can no longer be renewed, and ends at its
TTL; this command does not wait for that. With --force it ends at once.

Exit code: 0 broken; 1 nobody holds the lock, or not with that token; 64 wrong usage, or a hold with
no TTL and no --force; 69 no node, or the holder's node does not answer; 77 it is another user's hold.

Example:
  raa break backup --reason 'stuck on the NFS mount'
)";

call::Status claims_on(Channel& channel, const std::string& lock) {
    return expect<call::Status>(channel.call(call::Inspect{.lock = lock}));
}

// Among `members`, or all: one whose holds a status may lack. It is silent, or has restarted and may yet
// reclaim them.
std::optional<Failure> doubt(const call::Status& status, const std::string& lock,
                             const std::optional<std::set<std::string>>& members) {
    for (const std::vector<Member>& unsure : {status.unanswered, status.passed_over}) {
        for (const Member member : unsure) {
            const std::string name = name_of_member(names_in(status), member);
            if (members && !members->contains(name)) continue;
            return Failure{ExitCode::unavailable,
                           fmt::format("{} may be held through {}, which is silent or has just restarted; "
                                       "wait for its lease to run out, and try again",
                                       quote(lock), printable(name))};
        }
    }
    return std::nullopt;
}

// The other locks that the same job's --at-least keeps. Each of a job's locks names the ones taken before it.
void add_kept_with(Channel& channel, const Claim& first, std::map<std::string, std::set<Token>>& tokens) {
    const auto is_within = [](const Claim& inner, const Claim& outer) {
        const auto& within = inner.client->remarks.within;
        return within && std::ranges::count(*within, hold_id(outer.lock, *outer.token)) > 0;
    };
    const auto all = expect<call::Status>(channel.call(call::Inspect{}));
    for (std::vector<const Claim*> unvisited{&first}; !unvisited.empty();) {
        const Claim& part = *unvisited.back();
        unvisited.pop_back();
        for (const Claim& other : all.claims) {
            const bool same_job = other.kept && other.client->pid == part.client->pid &&
                                  (is_within(other, part) || is_within(part, other));
            if (same_job && tokens[other.lock].insert(*other.token).second) unvisited.push_back(&other);
        }
    }
}

// The order is repeated, since a node that restarts meanwhile forgets it.
void end_holds(Channel& channel, call::Break order, std::set<Token> tokens,
               const std::set<std::string>& members, Duration lease) {
    const Instant grace_ends = host_instant() + order.grace.value_or(Duration::zero());
    const Instant until = grace_ends + 3 * lease;
    std::optional<Failure> denied;
    while (true) {
        std::erase_if(tokens, [&](Token token) {
            order.token = token;
            order.grace = std::max(grace_ends - host_instant(), Duration::zero());
            const Notice answer = channel.call(order);
            const auto* failed = std::get_if<call::Failed>(&answer.what);
            if (failed != nullptr && failed->error != call::Error::denied) throw failure_of(*failed);
            if (failed != nullptr) denied = failure_of(*failed);
            return failed != nullptr;
        });
        const call::Status status = claims_on(channel, order.lock);
        const auto left = std::ranges::find_if(status.claims, [&](const Claim& claim) {
            return claim.token && tokens.contains(*claim.token) &&
                   (order.force || !claim.durable || !claim.durable->broken);
        });
        const std::optional<Failure> unsure = doubt(status, order.lock, members);
        if (left == status.claims.end() && (!unsure || tokens.empty())) break;
        if (host_instant() >= until) {
            if (left == status.claims.end()) throw Failure{*unsure};
            throw Failure{ExitCode::unavailable,
                          fmt::format("{} is cut off from this node, and does not take the order; "
                                      "end the job there",
                                      printable(name_of_member(names_in(status), left->member)))};
        }
        poll_until({}, host_instant() + std::chrono::milliseconds{50});
    }
    if (denied) throw Failure{*denied};
}

}  // namespace

int break_command(Words words) {
    ClientLine line{"raa break", break_help};
    call::Break order;
    std::optional<Token> only;
    line.option("--token", "T", "only the hold with this token, as `raa status` shows it", only,
                integer_from<Token>(1, limits::token));
    line.option("--reason", "TEXT", "for the holder's error, and for `raa history`", order.reason);
    line.option("--grace", "D", "ask the holder to stop, and give it this long", order.grace, parse_duration);
    line.flag("--force", "end a durable hold at once, although its owner may still be at work",
              [&] { order.force = true; });
    const std::vector<std::string> operands = line.parse(words);
    if (operands.size() != 1)
        throw line.misuse("give the name of one lock, and quote a reason of several words");
    if (order.grace && order.force) throw line.misuse("--force ends a hold at once; give that or --grace");
    check_name(order.lock = operands.front(), "a lock name");
    if (order.reason && !order.reason->empty()) check_name(*order.reason, "a reason");

    Channel channel{line.node(), "raa break"};
    call::Status status = inspect_spellings(channel, order.lock);
    drop_first_spellings(status.claims);
    std::map<std::string, std::set<Token>> tokens;  // by spelling
    std::set<std::string> members;
    std::string broken;
    for (const Claim& claim : status.claims) {
        if (!claim.token || (only && claim.token != only)) continue;
        // The node would refuse it too, but only after the holds before it had been broken.
        if (claim.durable && !claim.durable->left && !order.force) {
            throw Failure{
                ExitCode::usage,
                fmt::format("the owner {} holds {} with no TTL, so a break would never end that hold; make "
                            "sure that the owner has stopped, and add --force --token {}",
                            quote(claim.durable->owner), quote(claim.lock), raw(*claim.token))};
        }
        tokens[claim.lock].insert(*claim.token);
        if (only && !broken.empty()) {
            throw line.misuse(
                "several holders that share the lock have that token; break them all, with no --token, or "
                "end one on its host");
        }
        if (!claim.durable && !claim.kept) members.insert(name_of_member(names_in(status), claim.member));
        broken += fmt::format("broke {}, {}\n", quote(claim.lock), describe(claim, names_in(status)));
        if (claim.durable && !order.force)
            broken += "  it can no longer be renewed, and ends when that time is up\n";
        if (claim.kept) add_kept_with(channel, claim, tokens);
    }
    if (tokens.empty()) {
        if (const std::optional<Failure> unsure = doubt(status, order.lock, std::nullopt))
            throw Failure{*unsure};
        if (status.readiness != Readiness::ready)
            throw Failure{ExitCode::unavailable, printable(status.summary)};
        say(fmt::format("nobody holds {}{}", quote(order.lock),
                        only ? fmt::format(" with the token {}", raw(*only)) : ""));
        return 1;
    }
    for (const auto& [spelling, held] : tokens) {
        order.lock = spelling;
        end_holds(channel, order, held, members, status.settings.lease);
    }
    fmt::print("{}", broken);
    return 0;
}

}  // namespace raa::cli
