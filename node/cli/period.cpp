#include "node/cli/period.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <ranges>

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
    const bool clocks_can_repeat_it = one.per == Per::minute || one.per == Per::hour;
    return period_key(one) == period_key(other) &&
           (!clocks_can_repeat_it || local_time(one.at).tm_gmtoff == local_time(other.at).tm_gmtoff);
}

// The nearest whole second outside the run's period, in the direction of `step`. It is searched for, since
// mktime() cannot give it: a period's first minute may be skipped or repeated, as 00:00 is in Havana.
WallTime first_outside(const Run& run, seconds step) {
    const WallTime start = std::chrono::floor<seconds>(run.at);
    const auto distances = std::views::iota(0, seconds_beyond_any_period);
    const auto inside = [&](int distance) { return in_one_period(run, {run.per, start + distance * step}); };
    return start + *std::ranges::partition_point(distances, inside) * step;
}

}  // namespace

std::string period_key(const Run& run) {
    constexpr std::array formats{"%Y-%m-%d %H:%M", "%Y-%m-%d %Hh", "%Y-%m-%d", "%G-W%V", "%Y-%m"};  // by Per
    const std::tm local = local_time(run.at);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), formats.at(raw(run.per)), &local)};
}

Period period_of(const Run& run) {
    return {first_outside(run, seconds{-1}) + seconds{1}, first_outside(run, seconds{1})};
}

}  // namespace raa::cli
