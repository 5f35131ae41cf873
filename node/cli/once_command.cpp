// raa once: run a job under a lock, unless the group has recorded its period or key as done.
#include <fmt/format.h>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/cli/deadlocks.hpp"
#include "node/cli/lock_options.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/cli/period.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view once_help =
    R"(Run a command once in the whole group for each period or key, whichever hosts ask.

Usage: raa once (--per PERIOD | --key TEXT) [OPTIONS] NAME [--] COMMAND [ARG...]

{options}

It takes the lock NAME. If the period or key is recorded as done, it exits 0 and prints nothing.
Otherwise it runs the command, and records a success at a majority before the lock moves on. After
a failure, the next host tries. The command gets RAA_KEY, RAA_LOCK and RAA_TOKEN. The hold's label
is the period or key by default, and --verbose also says whether it was done already.
`raa jobs` shows how the latest runs went.

Exit code: as for `raa lock`; 75 also if the command exited 0 and that was not recorded in time.

Examples:
  raa once --per day report ./nightly-report     from cron on every host
  raa once --key "$VERSION" migrate ./migrate.sh
)";

// The same question under each spelling of the job's name.
std::vector<call::Record> under_each(const std::vector<std::string>& spellings,
                                     const call::Record& question) {
    std::vector<call::Record> questions(spellings.size(), question);
    for (std::size_t i = 0; i < spellings.size(); ++i) questions[i].record.name = spellings[i];
    return questions;
}

// Whether it is recorded now, under any spelling; nothing if the hold went bad meanwhile.
std::optional<bool> consult(Channel& channel, const Job& job, const std::vector<call::Record>& questions) {
    for (call::Record question : questions) {
        // It is not about to run until the last spelling has been looked up.
        if (!question.write && question.record.name != questions.back().record.name) question.starts.reset();
        const CallId asked = channel.ask(question);
        Notice answer = next_notice_or_withdraw(channel, job.hold);
        while (answer.call != asked && answer.call != job.hold)
            answer = next_notice_or_withdraw(channel, job.hold);
        if (const auto* ending = std::get_if<notice::Ending>(&answer.what);
            ending != nullptr && ending->broken)
            throw Failure{ExitCode::lock_lost,
                          fmt::format("lost the lock {}: it was {}", quote(job.lock), *ending->broken)};
        if (answer.call != asked) return std::nullopt;
        if (expect<call::Value>(answer).value != 0 && !question.write) return true;
    }
    return questions.front().write;
}

}  // namespace

int once_command(Words words) {
    ClientLine line{"raa once", once_help};
    std::optional<Run> run;
    std::optional<std::string> key;
    bool at_most_once = false;
    bool force = false;
    // The run is dated now, by the clock that told cron to start us, and not when it gets the lock or ends.
    // So it lies in the period that it is for, and never in the next.
    line.option("--per", one_of<Per>() + "|LENGTH",
                "a period of this host's calendar, or a length such as 15m", run,
                [](std::string_view text) { return parse_period(text, host_now().wall); });
    line.option("--key", "TEXT", "any text, such as a version or a batch's number", key);
    line.flag("--at-most-once", "record it as done at its start, so that a failure is not tried again",
              at_most_once);
    line.flag("--force", "run it even if it is recorded as done", force);
    LockOptions options;
    parse_lock_options(line, words, options);
    if (run.has_value() == key.has_value()) throw line.misuse("give either --per PERIOD or --key TEXT");
    if (run) key = period_key(*run);
    check_name(*key, "a key");
    if (!options.acquire.remarks.label)
        options.acquire.remarks.label = clip("once for " + *key, limits::label_bytes);

    Channel channel{line.node(), options.shown(), say_deadlock, options.lease};
    options.spellings = spellings_of(channel, options.name);
    const call::Status status = glance(channel);
    // Now, since a caller that finds the lock busy would never learn it.
    if (status.settings.ephemeral) throw Failure{ExitCode::usage, call::Record::rules().why_not_ephemeral()};
    bool recorded_here = false;
    return run_under_lock(channel, options, words, [&](Job& job) -> std::optional<Intercepted> {
        call::Record question{.record = {job.lock, *key, job.token, run}, .wait = 3 * status.settings.lease};
        if (run) question.period = period_of(*run);
        question.starts = true;
        if (force) question.force = true;
        const std::optional<bool> done = consult(channel, job, under_each(options.spellings, question));
        if (!done) return Intercepted{};
        if (*done && recorded_here) {
            throw Failure{ExitCode::lock_lost,
                          fmt::format("lost the lock {} before the command could start, and {} is recorded "
                                      "as done; if no other host has run it, use another key",
                                      quote(job.lock), quote(*key))};
        }
        if (*done) {
            if (options.verbose) say(fmt::format("{} is done for {}", quote(job.lock), quote(*key)));
            return Intercepted{0};
        }
        question.write = true;
        recorded_here = at_most_once;
        if (at_most_once && !consult(channel, job, under_each(options.spellings, question)))
            return Intercepted{};
        question.write = !at_most_once;
        job.records = under_each(options.spellings, question);
        job.environment.emplace_back("RAA_KEY", *key);
        return std::nullopt;
    });
}

}  // namespace raa::cli
