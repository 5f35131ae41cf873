#include "node/core/services/once/jobs_service.hpp"

#include "node/core/services/once/job_record.hpp"

namespace raa {
namespace {

constexpr std::size_t jobs_in_a_page = 256;
constexpr std::size_t keys_forgotten_at_once = 512;

}  // namespace

void JobsService::on_call(OpenCall call, const call::Jobs& asked) {
    after_sweep(call, [this, asked](Call& it) { list(it, asked); });
}

void JobsService::on_call(OpenCall call, const call::Forget& asked) {
    if (!is_name(asked.name) || (asked.key && !is_name(*asked.key)))
        return call.fail(call::Error::invalid, "a name and a key are 1 to 255 bytes; choose another");
    after_sweep(call, [this, asked](Call& it) { forget_keys(it, asked); });
}

void JobsService::after_sweep(OpenCall call, std::function<void(Call&)> go_on) {
    const SweepNumber sweep = registers_.sweeps.request(Sweeps::When::at_once);
    Call& made = calls_.emplace(call.caller(), Call{call, sweep, std::move(go_on)}).first->second;
    call.if_given_up([this, &made] { drop(made); });
    wait_longer(made);
}

void JobsService::wait_longer(Call& call) {
    call.open.time_out_at(io_.now.steady + config_.settings.lease, [this, &call] {
        drop(call).fail(
            call::Error::unavailable,
            "too few members answered about the records of jobs; see in `raa status` that a majority "
            "is up, and has kept and can write its state");
    });
}

OpenCall JobsService::drop(const Call& call) {
    for (const OperationId operation : call.operations) registers_.rounds.cancel(operation);
    return calls_.extract(call.open.caller()).mapped().open;
}

bool JobsService::react() {
    for (auto& [caller, call] : calls_) {
        if (!call.go_on || !registers_.sweeps.has_reached_majority(call.sweep)) continue;
        std::exchange(call.go_on, {})(call);
        return true;
    }
    return false;
}

void JobsService::list(Call& call, const call::Jobs& asked) {
    call::JobList page;
    const auto add = [&](const std::string& key, const RegisterValue& job) {
        const std::string name = key.substr(1);
        page.more = page.jobs.size() == jobs_in_a_page;
        if (!page.more && name != asked.after && !job.runs.empty()) page.jobs.push_back({name, job.runs});
        return !page.more;
    };
    if (asked.name) {
        add(register_of_job(*asked.name), registers_.replica.peek(register_of_job(*asked.name)));
    } else {
        for (const std::string& prefix : call.open.prefixes().value_or(std::vector<std::string>{""}))
            registers_.replica.for_each(register_of_job(prefix), add,
                                        register_of_job(asked.after.value_or("")));
    }
    drop(call).reply(std::move(page));
}

void JobsService::forget_keys(Call& call, const call::Forget& asked) {
    std::vector<std::string> keys;
    const auto add = [&](const std::string& key, const RegisterValue& /*value*/) {
        if (key != call.last_key) keys.push_back(key);
        return keys.size() < keys_forgotten_at_once;
    };
    if (!asked.key) registers_.replica.for_each(register_of_key(asked.name), add, call.last_key);
    if (asked.key) add(register_of_key(asked.name, *asked.key), {});
    if (keys.empty()) return forget_runs(call, asked);

    wait_longer(call);
    call.last_key = keys.back();
    call.unanswered = keys.size();
    call.operations.clear();
    for (const std::string& key : keys) {
        const auto was_done = std::make_shared<bool>();
        call.operations.push_back(registers_.rounds.change(
            key, [was_done](RegisterValue& value, Ballot) { *was_done |= std::exchange(value.done, false); },
            [this, &call, asked, was_done](const RegisterValue& /*value*/) {
                call.forgotten += *was_done ? 1 : 0;
                if (--call.unanswered == 0) forget_keys(call, asked);
            }));
    }
}

void JobsService::forget_runs(Call& call, const call::Forget& asked) {
    const auto erased = std::make_shared<std::pair<std::size_t, std::size_t>>();  // periods, and runs
    const auto erase = [erased, key = asked.key](RegisterValue& job, Ballot /*round*/) {
        const auto named = [&](const auto& it) { return !key || it.key == key; };
        *erased = std::max(*erased, {std::erase_if(job.periods, named), std::erase_if(job.runs, named)});
    };
    call.operations = {registers_.rounds.change(
        register_of_job(asked.name), erase, [this, &call, erased](const RegisterValue& /*job*/) {
            // A job that has only failed has runs, and nothing that is done.
            const std::int64_t done = call.forgotten + static_cast<std::int64_t>(erased->first);
            drop(call).reply(
                call::Value{.value = done > 0 ? done : static_cast<std::int64_t>(erased->second)});
        })};
}

void JobsService::started(bool first) {
    if (!first) return;
    registers_.replica.for_each(register_of_job({}),
                                [this](const std::string& key, const RegisterValue& /*job*/) {
                                    register_changed(RegisterKind::job, key.substr(1));
                                    return true;
                                });
}

void JobsService::register_changed(RegisterKind kind, const std::string& name) {
    if (kind != RegisterKind::job) return;
    const std::vector<JobRun>& runs = registers_.replica.peek(register_of_job(name)).runs;
    periodic_.erase(name);
    if (!runs.empty() && runs.back().run) periodic_.insert(name);
    std::erase_if(latest_, [&](const Record& it) { return it.name == name; });
    const auto done = std::find_if(runs.rbegin(), runs.rend(), std::mem_fn(&JobRun::recorded));
    if (done != runs.rend()) {
        latest_.insert(std::ranges::upper_bound(latest_, done->token, std::greater{}, &Record::token),
                       {name, done->key, done->token, done->run});
    }
    if (latest_.size() > limits::status_records) latest_.pop_back();
}

void JobsService::add_to_status(call::Status& status) const {
    status.records = latest_;
}

std::vector<JobHistory> JobsService::some_jobs() const {
    std::vector<JobHistory> jobs;
    for (auto name = periodic_.begin(); name != periodic_.end() && jobs.size() < limits::labelled_jobs;
         ++name)
        jobs.push_back({*name, registers_.replica.peek(register_of_job(*name)).runs});
    registers_.replica.for_each(register_of_job({}), [&](const std::string& key, const RegisterValue& job) {
        if (jobs.size() == limits::labelled_jobs) return false;
        if (!periodic_.contains(key.substr(1))) jobs.push_back({key.substr(1), job.runs});
        return true;
    });
    return jobs;
}

}  // namespace raa
