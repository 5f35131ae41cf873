#pragma once

#include <string>
#include <string_view>

#include "common/clock/time.hpp"

namespace raa {

// Ten years: longer than anybody waits, and too short for a sum of durations to overflow.
inline constexpr Duration longest_duration = std::chrono::hours{24 * 3653};

// `500ms`, `2s`, `1.5m`, `1h30m`, `2 minutes`, or a bare number of seconds. These throw Failure{usage}.
Duration parse_duration(std::string_view text);
Duration parse_signed_duration(std::string_view text);

std::string approximately(Duration duration);  // for reading: "0.3 ms", "2.0 s", "1 h 05 min"
std::string exactly(Duration duration);        // for typing back in: "3s", "250ms"

}  // namespace raa
