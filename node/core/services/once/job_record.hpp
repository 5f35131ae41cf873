// What the registers say about a job of `raa once`. A --key has a register of its own. The job's register
// has its latest runs, and the latest periods that are done.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

std::string register_of_job(std::string_view name);
std::string register_of_key(std::string_view name, std::string_view key = {});

enum class PeriodState : std::uint8_t {
    open,
    done,
    too_old,   // it may be among those that have made room
    too_many,  // the job has too many schedules to take this one
};
// A call with no period is done if a period had its key.
PeriodState state_of(const RegisterValue& job, const call::Record& asked);

// Each of these may be applied twice.
void add_period(RegisterValue& job, const DonePeriod& period);
void note_run(RegisterValue& job, const JobRun& run);

}  // namespace raa
