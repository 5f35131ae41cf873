// raa jobs: how the latest runs of `raa once` went, and forgetting their records.
#include <fmt/format.h>

#include "common/text/date.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/show/json_output.hpp"

namespace raa::cli {
namespace {

constexpr std::string_view jobs_help =
    R"(Show how the latest runs of `raa once` went, or forget that they are done.

Usage: raa jobs [NAME] [OPTIONS]
       raa jobs forget NAME [--key K] [OPTIONS]

{options}

The group keeps each job's last ten runs, and its last success. A key or period that is forgotten
runs again.

Exit code: 0; 1 there was nothing to forget; 64 wrong usage; 69 no node, or no majority; 77 no
permission.

Examples:
  raa jobs report
  raa jobs forget migrate --key v42
)";

std::string ending_of(const JobRun& run, bool running) {
    if (!run.outcome) return running ? "running" : "its end is not on record; see `raa history`";
    const std::string after = run.took ? " after " + approximately(*run.took) : "";
    const int code = run.outcome->exit_code;
    switch (run.outcome->end) {
    case JobEnd::max_hold:
        return fmt::format("ended by --max-hold{}, exit {}", after, code);
    case JobEnd::lock_lost:
        return fmt::format("lost its lock{}, exit {}", after, code);
    case JobEnd::exited:
        break;
    }
    return fmt::format("{}{}, exit {}", code == 0 ? "succeeded" : "failed", after, code);
}

void print_job(const JobHistory& job, bool latest_is_running) {
    fmt::print("job {}\n", quote(job.name));
    for (const JobRun& run : job.runs) {
        const std::string when = run.began ? local_date(*run.began) + "  " : "";
        fmt::print("  {}{}{}: {}\n", when, quote(run.key),
                   run.host.empty() ? "" : " on " + printable(run.host),
                   ending_of(run, latest_is_running && &run == &job.runs.back()));
    }
}

// Only a job that still has its lock is running. Under a path's other spelling its hold has an earlier token.
bool is_running(Channel& channel, const JobHistory& job) {
    const JobRun& run = job.runs.back();
    if (run.outcome) return false;
    const auto status = expect<call::Status>(channel.call(call::Inspect{.lock = job.name}));
    return std::ranges::any_of(status.claims,
                               [&](const Claim& claim) { return claim.token && claim.token <= run.token; });
}

void list_jobs(Channel& channel, const std::optional<std::string>& name, bool json) {
    bool found = false;
    call::Jobs asked{.name = name};
    for (bool more = true; more;) {
        const auto page = expect<call::JobList>(channel.call(asked));
        for (const JobHistory& job : page.jobs) {
            if (job.runs.empty()) continue;
            const bool running = is_running(channel, job);
            json ? fmt::print("{}\n", to_json(job, running)) : print_job(job, running);
            found = true;
        }
        more = page.more && !page.jobs.empty();
        if (more) asked.after = page.jobs.back().name;
    }
    if (!found)
        say(name ? fmt::format("no run of {} is on record", quote(*name)) : "no job's run is on record");
}

int forget(Channel& channel, const std::string& name, const std::optional<std::string>& key) {
    std::int64_t records = 0;
    for (const std::string& spelling : spellings_of(channel, name))
        records = std::max(
            records, expect<call::Value>(channel.call(call::Forget{.name = spelling, .key = key})).value);
    if (records == 0) {
        say(fmt::format("{} has no record{}; `raa jobs` lists the names and keys", quote(name),
                        key ? " of " + quote(*key) : ""));
        return 1;
    }
    fmt::print("forgot {} record{} of {}\n", records, records == 1 ? "" : "s", quote(name));
    return 0;
}

}  // namespace

int jobs_command(Words words) {
    ClientLine line{"raa jobs", jobs_help};
    bool json = false;
    std::optional<std::string> key;
    line.flag("--json", "print one JSON object for each job", json);
    line.option("--key", "K", "forget only this key, or this period as `raa jobs` shows it", key);
    const std::vector<std::string> operands = line.parse(words);
    const bool forgets = !operands.empty() && operands.front() == "forget";
    if (operands.size() > 1 ? !forgets || operands.size() > 2 : forgets)
        throw line.misuse("give one job's NAME or none, or `forget NAME [--key K]`");
    if (key && !forgets) throw line.misuse("--key is for `raa jobs forget NAME`; leave it out");
    if (json && forgets) throw line.misuse("--json is for the list of runs; leave it out");
    if (!operands.empty()) check_name(operands.back(), "a job's name");
    if (key) check_name(*key, "a key");

    Channel channel{line.node(), "raa jobs"};
    if (forgets) return forget(channel, operands.back(), key);
    list_jobs(channel, operands.empty() ? std::nullopt : std::optional{operands.front()}, json);
    return 0;
}

}  // namespace raa::cli
