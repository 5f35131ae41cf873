// Dates for people and for programs.
#pragma once

#include <fmt/format.h>

#include <ctime>
#include <string>

#include "common/clock/time.hpp"

namespace raa {

// `split` is localtime_r or gmtime_r.
inline std::string date_text(WallTime time, char separator, auto split) {
    const auto second = std::chrono::floor<std::chrono::seconds>(time);
    const std::time_t whole = second.time_since_epoch().count();
    std::tm parts{};
    split(&whole, &parts);
    return fmt::format("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}.{:03}", parts.tm_year + 1900, parts.tm_mon + 1,
                       parts.tm_mday, separator, parts.tm_hour, parts.tm_min, parts.tm_sec,
                       (time - second) / std::chrono::milliseconds{1});
}

// "2026-03-14 12:00:41.204", in this host's zone.
inline std::string local_date(WallTime time) {
    return date_text(time, ' ', localtime_r);
}

// "2026-03-14T11:00:41.204Z"
inline std::string utc_date(WallTime time) {
    return date_text(time, 'T', gmtime_r) + 'Z';
}

}  // namespace raa
