// Waits for a lock, and runs a job under it.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "common/clock/host.hpp"
#include "common/protocol/lock_names.hpp"
#include "common/text/duration.hpp"
#include "node/cli/lock_options.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/cli/nesting.hpp"
#include "node/cli/waiting.hpp"
#include "node/job/front.hpp"
#include "node/job/proc.hpp"
#include "node/job/signals.hpp"
#include "node/show/claims.hpp"

namespace raa::cli {
namespace {

constexpr std::size_t most_shown_ahead = 10;

std::span<char> own_command_line(Words words) {
    std::size_t size = std::strlen(program_invocation_name) + 1;
    for (const char* word : words) size += std::strlen(word) + 1;
    return {program_invocation_name, size};
}

// Not by pid, which is another number where the node runs if we are in a container. Our request came just
// before the status call, so it is the node's youngest of this command.
const Claim* own_claim(const call::Status& status, const LockOptions& options, Duration waited) {
    const Names names = names_in(status);
    const Claim* own = nullptr;
    for (const Claim& claim : status.claims) {
        if (claim.token || claim.age > waited || name_of_member(names, claim.member) != status.node) continue;
        if (!options.shown().starts_with(claim.client->command)) continue;
        if (own == nullptr || claim.age <= own->age) own = &claim;
    }
    return own;
}

// `waited` is how long our own request has been in the queue, if it still is.
void say_who_is_ahead(call::Status status, const LockOptions& options, std::optional<Duration> waited = {}) {
    status.claims = as_one_lock(std::move(status.claims), options.acquire.lock);
    const Claim* own = waited ? own_claim(status, options, *waited) : nullptr;
    const Names names = names_in(status);
    std::size_t ahead = 0;
    for (const Claim& claim : status.claims) {
        if (&claim == own) break;
        // One spelling of a path is ours while we wait for the other.
        if (std::cmp_equal(claim.client->pid, getpid()) && name_of_member(names, claim.member) == status.node)
            continue;
        if (++ahead <= most_shown_ahead)
            say(fmt::format("{} is {}", quote(claim.lock), describe(claim, names)));
    }
    if (ahead > most_shown_ahead) say(fmt::format("{} more are ahead", ahead - most_shown_ahead));
}

void say_why_busy(Channel& channel, const LockOptions& options, const call::Failed& failed) {
    say(failed.text);
    if (options.acquire.wait != Duration::zero()) return;  // a waiter has been told
    call::Status queue;
    for (const std::string& lock : options.spellings) {
        Notice answer = next_notice_or_withdraw(channel, channel.ask(call::Inspect{.lock = lock}));
        auto* status = std::get_if<call::Status>(&answer.what);
        if (status == nullptr) return;
        queue.members = status->members;
        add_claims(queue, std::move(*status));
    }
    say_who_is_ahead(std::move(queue), options);
}

// Held, or Failed.
Notice wait_for_lock(Channel& channel, const LockOptions& options) {
    const std::optional<std::string> resolved =
        options.spellings.size() > 1 ? std::optional{options.spellings.back()} : std::nullopt;
    const bool plain = !resolved && options.also.empty();
    const Session::Question question = plain ? Session::Question{options.acquire}
                                             : Compound{options.acquire, options.also, options.spellings};
    if (!options.verbose && !somebody_watches())
        return next_notice_or_withdraw(channel, channel.ask(question));
    const Instant asked = host_instant();
    const auto explain = [&](const call::Status& status) {
        for (const Member silent : status.unanswered) {
            if (std::ranges::count(status.passed_over, silent) != 0) {
                say(fmt::format("no answer from {}; only locks that it holds or awaits wait for its lease",
                                printable(name_of_member(names_in(status), silent))));
                continue;
            }
            say(fmt::format("no answer from {}; locks may wait until it is back or its lease has run out",
                            printable(name_of_member(names_in(status), silent))));
        }
        // A try is told once it has failed.
        if (options.verbose && options.acquire.wait != Duration::zero())
            say_who_is_ahead(status, options, host_instant() - asked);
    };
    return call_explaining(channel, question, options.acquire.lock, explain, resolved);
}

Job job_for(const LockOptions& options, Words words, const Notice& answer) {
    auto held = expect<notice::Held>(answer);
    const std::string& lock = options.acquire.lock;
    if (held.holds.empty()) held.holds = {hold_id(lock, held.token)};
    Job job{options.command, lock, answer.call, held.token, own_command_line(words), options.bounds};
    job.environment = {{"RAA_LOCK", options.name},
                       {"RAA_TOKEN", std::to_string(raw(held.token))},
                       {"RAA_HELD", held_variable(held)}};
    if (held.slot) job.environment.emplace_back("RAA_SLOT", std::to_string(*held.slot));
    return job;
}

}  // namespace

int run_under_lock(Channel& channel, LockOptions options, Words words, const BeforeJob& before) {
    if (!has_own_proc()) {
        throw Failure{ExitCode::io,
                      "/proc is missing or is another PID namespace's, so a job that lost its lock "
                      "could not be ended; mount it with `mount -t proc proc /proc`"};
    }
    if (std::vector<std::uint64_t> within = enclosing_holds(); !within.empty())
        options.acquire.remarks.within = std::move(within);
    options.acquire.remarks.job = true;
    if (options.acquire.at_least) options.acquire.caller = new_caller().caller;
    const std::optional<Duration> wait = options.acquire.wait;
    const Instant start = host_instant();

    defer_fatal_signals();
    // There is a second round only if the hold went bad before the job could start.
    while (true) {
        const Notice answer = wait_for_lock(channel, options);
        const auto* failed = std::get_if<call::Failed>(&answer.what);
        if (failed != nullptr && failed->error == call::Error::busy) {
            if (options.verbose) say_why_busy(channel, options, *failed);
            return options.conflict_code;
        }
        Job job = job_for(options, words, answer);
        if (options.verbose) {
            say(fmt::format("got {} after waiting {} (token {})", quote(job.lock),
                            approximately(host_instant() - start), raw(job.token)));
        }
        const std::optional<Intercepted> intercepted = before ? before(job) : std::nullopt;
        if (intercepted) {
            channel.release(job.hold, true);
            channel.hang_up();
        }
        if (const std::optional<int> code = intercepted ? intercepted->code : run_job(channel, job))
            return *code;

        channel.start_afresh();
        if (wait) options.acquire.wait = std::max(start + *wait - host_instant(), Duration::zero());
    }
}

}  // namespace raa::cli
