#include "node/core/services/once/job_record.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

namespace raa {

std::string register_of_job(std::string_view name) {
    return register_key(RegisterKind::job, name);
}

std::string register_of_key(std::string_view name, std::string_view key) {
    return register_key(RegisterKind::key, fmt::format("{:02x}{}{}", name.size(), name, key));
}

PeriodState state_of(const RegisterValue& job, const call::Record& asked) {
    const auto has_key = [&](const DonePeriod& done) { return done.key == asked.record.key; };
    if (!asked.record.run || !asked.period)
        return std::ranges::any_of(job.periods, has_key) ? PeriodState::done : PeriodState::open;

    const Run& run = *asked.record.run;
    std::vector<Run> schedules;
    std::size_t alike = 0;
    WallTime oldest = WallTime::max();
    for (const DonePeriod& done : job.periods) {
        const auto same = [&](const Run& other) { return other.has_same_schedule(done.run); };
        if (std::ranges::none_of(schedules, same)) schedules.push_back(done.run);
        // An hourly job must not stand in for a daily one that takes the same lock.
        if (!same(run)) continue;
        // Cron's 03:00 in Berlin comes before that date has begun in New York, and both mean the same day's
        // job. Only the names of shorter periods come round again.
        if (asked.period->contains(done.run.at) ||
            (run.period_length() >= std::chrono::days{1} && has_key(done)))
            return PeriodState::done;
        ++alike;
        oldest = std::min(oldest, done.run.at);
    }
    if (alike >= limits::periods_per_schedule && asked.period->begin <= oldest) return PeriodState::too_old;
    return alike == 0 && schedules.size() >= limits::schedules_per_job ? PeriodState::too_many
                                                                       : PeriodState::open;
}

void add_period(RegisterValue& job, const DonePeriod& period) {
    std::vector<DonePeriod>& all = job.periods;
    std::erase_if(all, [&](const DonePeriod& it) { return it.run == period.run && it.key == period.key; });
    const auto time = [](const DonePeriod& it) { return it.run.at; };
    all.insert(std::ranges::upper_bound(all, period.run.at, {}, time), period);
    const auto alike = [&](const DonePeriod& it) { return it.run.has_same_schedule(period.run); };
    if (std::cmp_greater(std::ranges::count_if(all, alike), limits::periods_per_schedule))
        all.erase(std::ranges::find_if(all, alike));
    // Only a client that writes without looking first can get past the limit on schedules.
    if (all.size() > 2 * limits::schedules_per_job * limits::periods_per_schedule) all.erase(all.begin());
}

void note_run(RegisterValue& job, const JobRun& run) {
    std::vector<JobRun>& runs = job.runs;
    const auto known = std::ranges::find_if(
        runs, [&](const JobRun& it) { return it.token == run.token && it.key == run.key; });
    if (known == runs.end()) {
        runs.insert(std::ranges::upper_bound(runs, run.token, {}, &JobRun::token), run);
    } else {
        known->recorded = known->recorded || run.recorded;
        if (run.outcome) std::tie(known->took, known->outcome) = std::tie(run.took, run.outcome);
    }
    if (runs.size() <= limits::runs_per_job) return;
    // The oldest stays if it is the last success, or if there is none, since the job is overdue from then on.
    const JobRun* success = last_success(runs);
    runs.erase(runs.begin() + (success == nullptr || success == runs.data() ? 1 : 0));
}

}  // namespace raa
