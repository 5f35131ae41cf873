#include "node/cli/period.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <ranges>

#include "common/error.hpp"
#include "common/text/duration.hpp"
#include "common/text/values.hpp"

namespace raa::cli {
namespace {

using std::chrono::seconds;

constexpr int seconds_beyond_any_period = 33 * 24 * 3600;

std::tm local_time(WallTime time) {
    const std::time_t whole = std::chrono::floor<seconds>(time).time_since_epoch().count();
    std::tm local{};
    localtime_r(&whole, &local);
    return local;
}

bool in_one_period(const Run& one, const Run& other) {
    const bool clocks_can_repeat_it = one.period_length() <= std::chrono::hours{1};
    return period_key(one) == period_key(other) &&
           (!clocks_can_repeat_it || local_time(one.at).tm_gmtoff == local_time(other.at).tm_gmtoff);
}

// The nearest whole second outside the run's period, in the direction of `step`. It is searched for, since
// mktime() cannot give it: a period's first minute may be skipped or repeated, as 00:00 is in Havana.
WallTime first_outside(const Run& run, seconds step) {
    const WallTime start = std::chrono::floor<seconds>(run.at);
    const auto distances = std::views::iota(0, seconds_beyond_any_period);
    const auto inside = [&](int distance) {
        return in_one_period(run, {run.per, start + distance * step, run.length});
    };
    return start + *std::ranges::partition_point(distances, inside) * step;
}

}  // namespace

Run parse_period(std::string_view text, WallTime now) {
    if (text.find_first_of("0123456789") == std::string_view::npos)
        return {parse_named<Per>(text, "a length such as 15m, or a period"), now};
    // Elsewhere a bare number is seconds, but here it is likely to be the minutes of a crontab.
    if (trim(text).find_first_not_of("0123456789.") == std::string_view::npos)
        throw Failure{ExitCode::usage, fmt::format("give the period a unit, as in {0}m or {0}h", trim(text))};
    const Duration length = parse_duration(text);
    if (length < seconds{1} || length > std::chrono::days{31} || length % seconds{1} != Duration::zero()) {
        throw Failure{ExitCode::usage,
                      fmt::format("a period is whole seconds from 1s to 31 days, and not {}; give "
                                  "one such as 15m",
                                  quote(text))};
    }
    // So that `--per 1h` on one host and `--per hour` on another are the same job.
    for (const Per per : {Per::minute, Per::hour, Per::day}) {
        if (Run{per}.period_length() == length) return {per, now};
    }
    return {{}, now, length};
}

std::string period_key(const Run& run) {
    constexpr std::array formats{"%Y-%m-%d %H:%M", "%Y-%m-%d %Hh", "%Y-%m-%d", "%G-W%V", "%Y-%m"};  // by Per
    std::tm shown = local_time(run.at);
    const char* format = formats.at(raw(run.per));
    if (run.length) {
        // Its beginning, as this host's clocks show it.
        const std::time_t length = *run.length / seconds{1};
        const std::time_t begin = timegm(&shown) / length * length;
        gmtime_r(&begin, &shown);
        format = length % 60 == 0 ? "%Y-%m-%d %H:%M" : "%Y-%m-%d %H:%M:%S";
    }
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, &shown)};
}

Period period_of(const Run& run) {
    return {first_outside(run, seconds{-1}) + seconds{1}, first_outside(run, seconds{1})};
}

}  // namespace raa::cli
