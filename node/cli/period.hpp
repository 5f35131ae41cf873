// The periods of `raa once --per`, in this process's time zone.
#pragma once

#include <string>

#include "common/protocol/message.hpp"

namespace raa::cli {

// The period that has this instant, as people write it, such as "2027-03-14 03h". Two periods have the same
// key where the clocks are put back.
std::string period_key(const Run& run);

// The instants that belong to it. An hour or minute that the clocks repeat is two periods, so that an hourly
// job runs every hour. A day, week or month is one period, however long the clocks make it.
Period period_of(const Run& run);

}  // namespace raa::cli
