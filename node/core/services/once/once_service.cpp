#include "node/core/services/once/once_service.hpp"

#include <fmt/format.h>

#include "node/core/services/once/job_record.hpp"

namespace raa {

// The records of a state file become registers. The save that has them also drops the old form.
OnceService::OnceService(Core& core) : Service{core} {
    if (!core.storage.draft().records) return;
    std::map<std::string, std::vector<Record>> by_name;
    const std::optional<std::vector<Record>> records =
        std::exchange(core.storage.edit().records, std::nullopt);
    for (const Record& record : *records) by_name[record.name].push_back(record);
    for (const auto& [name, its_records] : by_name) {
        // Every member that has a key gives it the same value and ballot.
        RegisterValue job;
        for (const Record& record : its_records) {
            note_run(job, {record.key, record.token, record.run, {}, {}, {}, JobOutcome{}, true});
            if (record.run) {
                add_period(job, {record.key, *record.run});
            } else {
                registers_.replica.merge(
                    {register_of_key(name, record.key), Ballot{1}, Ballot{1}, {.done = true}});
            }
        }
        // Members may have different runs. The copy with the latest, and then with the most, wins.
        const Ballot ballot{static_cast<std::uint64_t>(raw(job.runs.back().token)) + 1,
                            {{}, its_records.size()}};
        registers_.replica.merge({register_of_job(name), ballot, ballot, std::move(job)});
    }
}

void OnceService::on_call(OpenCall call, const call::Record& asked) {
    if (!is_name(asked.record.name) || !is_name(asked.record.key))
        return call.fail(call::Error::invalid, "a name and a key are 1 to 255 bytes; choose another");
    const std::string& host = core_.sessions.at(call.caller().client).who->host;
    Call& made = calls_.emplace(call.caller(), Call{call, asked, host}).first->second;
    const bool writes = asked.write || asked.outcome;
    // What a job has done is true whether or not its client waits, so such a call goes on to its time-out.
    if (!writes || !asked.wait) call.if_given_up([this, &made] { drop(made); });
    call.time_out_at(asked.wait ? io_.now.steady + *asked.wait : never, [this, &made, writes] {
        std::string text = fmt::format(
            "too few members could {} the record of {}; see in `raa status` that a majority is up, and has "
            "kept and can write its state",
            writes ? "store" : "look up", quote(made.asked.record.name));
        drop(made).fail(call::Error::unavailable, std::move(text));
    });
    writes ? write(made) : look(made);
}

OpenCall OnceService::drop(const Call& call) {
    for (const OperationId operation : call.operations) registers_.rounds.cancel(operation);
    return calls_.extract(call.open.caller()).mapped().open;
}

JobRun OnceService::run_of(const Call& call) const {
    const call::Record& asked = call.asked;
    JobRun run{asked.record.key,
               asked.record.token,
               asked.record.run,
               call.host,
               core_.journal.time() - asked.took.value_or(Duration::zero()),
               asked.took,
               asked.outcome,
               asked.write};
    if (asked.write && !asked.starts && !asked.outcome) run.outcome.emplace();  // it has succeeded
    return run;
}

// A period is looked for under its key too, which is how release 1.1 recorded it.
void OnceService::look(Call& call) {
    const Record& record = call.asked.record;
    call.operations = {
        registers_.rounds.read(register_of_key(record.name, record.key),
                               [this, &call](const RegisterValue& key) {
                                   call.key_done = key.done;
                                   conclude_look(call);
                               }),
        registers_.rounds.read(register_of_job(record.name), [this, &call](const RegisterValue& job) {
            call.job = job;
            conclude_look(call);
        })};
}

void OnceService::conclude_look(Call& call) {
    if (++call.answers < call.operations.size()) return;
    const call::Record asked = call.asked;
    const std::string name = quote(asked.record.name);
    const PeriodState period = state_of(call.job, asked);
    const bool done = call.key_done || period == PeriodState::done;
    const auto is_full = [&](RegisterKind kind) {
        return registers_.replica.count_in_use(kind) >= limits::recorded_keys;
    };
    const bool no_room = (!done && !asked.record.run && is_full(RegisterKind::key)) ||
                         (call.job.empty() && is_full(RegisterKind::job));
    const JobRun run = run_of(call);
    const OpenCall open = drop(call);

    if (done && !asked.force) return open.reply(call::Value{.value = 1});
    if (no_room) {
        return open.fail(
            call::Error::limit,
            fmt::format("the group remembers {} keys or jobs, which is the limit, so {} was not run; "
                        "make room with `raa jobs forget`",
                        limits::recorded_keys, name));
    }
    if (period == PeriodState::too_many) {
        return open.fail(
            call::Error::invalid,
            fmt::format("{} has been run with {} different values of --per, which is the limit; use "
                        "another name, or `raa jobs forget`",
                        name, limits::schedules_per_job));
    }
    if (period == PeriodState::too_old && !asked.force) {
        return open.fail(
            call::Error::invalid,
            fmt::format("{} has run for {} periods after {}, so that one may be done too; check the "
                        "hosts' clocks, and then use --force or `raa jobs forget`",
                        name, limits::periods_per_schedule, quote(asked.record.key)));
    }
    // The job does not wait for this, which is only for people.
    if (asked.starts)
        registers_.rounds.change(register_of_job(asked.record.name),
                                 [run](RegisterValue& job, Ballot) { note_run(job, run); });
    open.reply(call::Value{});
}

void OnceService::write(Call& call) {
    const Record& record = call.asked.record;
    const bool write = call.asked.write;
    const auto on_stored = [this, &call, write](const RegisterValue& /*value*/) {
        if (++call.answers == call.operations.size()) drop(call).reply(call::Value{.value = write ? 1 : 0});
    };
    const auto note = [run = run_of(call), write](RegisterValue& job, Ballot /*round*/) {
        note_run(job, run);
        if (write && run.run) add_period(job, {run.key, *run.run});
    };
    call.operations = {registers_.rounds.change(register_of_job(record.name), note, on_stored)};
    if (!write || record.run) return;
    call.operations.push_back(registers_.rounds.change(
        register_of_key(record.name, record.key), [](RegisterValue& key, Ballot) { key.done = true; },
        on_stored));
}

}  // namespace raa
