#include "monitor/model/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "common/types.hpp"

namespace raa::monitor {
namespace {

std::size_t place_of(std::int64_t slot_number) {
    return static_cast<std::uint64_t>(slot_number) % Timeline::slots;
}

}  // namespace

void Percentiles::add(Duration duration) {
    const double step = std::log2(std::max(1.0, static_cast<double>(duration.count()))) * steps_per_doubling;
    ++counts_.at(std::min(static_cast<std::size_t>(step), counts_.size() - 1));
    ++count_;
    longest_ = std::max(longest_, duration);
}

Duration Percentiles::at(double share) const {
    const double wanted = share * static_cast<double>(count_);
    std::uint64_t seen = 0;
    for (std::size_t step = 0; step < counts_.size(); ++step) {
        seen += counts_.at(step);
        if (static_cast<double>(seen) < wanted) continue;
        if (seen == count_) break;
        return Duration{std::llround(std::exp2((static_cast<double>(step) + 0.5) / steps_per_doubling))};
    }
    return longest_;
}

void Timeline::add(std::int64_t number, Activity activity, Duration duration) {
    Slot& place = ring_.at(place_of(number));
    if (place.number != number) place = {number, {}};
    place.spent.at(raw(activity)) += static_cast<std::uint32_t>(duration.count());
}

void Timeline::switch_to(Activity activity, WallTime time) {
    if (time < WallTime{}) return;
    if (since_ != WallTime::min()) {
        for (WallTime from = std::max(since_, time - slot * slots); from < time;) {
            const WallTime to = std::min(time, WallTime{slot * (slot_of(from) + 1)});
            add(slot_of(from), activity_, to - from);
            from = to;
        }
    }
    // However brief it turns out, it shows.
    add(slot_of(time), activity, Duration{1});
    activity_ = activity;
    since_ = time;
}

Timeline::Spent Timeline::spent(std::int64_t first, std::int64_t count) const {
    Spent total{};
    for (std::int64_t number = first; number < first + count; ++number) {
        const Slot& place = ring_.at(place_of(number));
        if (place.number != number) continue;
        for (std::size_t i = 0; i < total.size(); ++i) total.at(i) += place.spent.at(i);
    }
    return total;
}

}  // namespace raa::monitor
