// The periods of `raa once --per`, in this process's time zone.
#pragma once

#include <string>

#include "common/protocol/message.hpp"

namespace raa::cli {

// For --per. A length counts from the midnight that began 1970 here. Throws Failure.
Run parse_period(std::string_view text, WallTime now);

// The period that has this instant, as people write it, such as "2027-03-14 03h". Two periods have the same
// key where the clocks are put back.
std::string period_key(const Run& run);

// The instants that belong to it. An hour or less that the clocks repeat is two periods, so that an hourly
// job runs every hour. A day, week or month is one period, however long the clocks make it.
Period period_of(const Run& run);

}  // namespace raa::cli
