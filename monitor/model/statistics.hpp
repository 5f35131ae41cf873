// Summaries of a node's history that take the same room however long it is.
#pragma once

#include <array>
#include <cstdint>

#include "common/clock/time.hpp"

namespace raa::monitor {

// Percentiles to within about 2%.
class Percentiles {
public:
    void add(Duration duration);
    [[nodiscard]] std::uint64_t count() const { return count_; }
    [[nodiscard]] Duration at(double share) const;

private:
    static constexpr int steps_per_doubling = 16;
    std::array<std::uint64_t, std::size_t{40} * steps_per_doubling> counts_{};
    std::uint64_t count_{};
    Duration longest_{};
};

enum class Activity : std::uint8_t { resting, waiting, holding, absent };

// How long a node spent on each activity, in each tenth of a second of the last minute.
class Timeline {
public:
    static constexpr Duration slot = std::chrono::milliseconds{100};
    static constexpr std::int64_t slots = 600;
    using Spent = std::array<std::uint32_t, 4>;  // microseconds, by Activity

    // The activity before it lasted until `time`.
    void switch_to(Activity activity, WallTime time);
    // In the slots from `first` on, where a slot's number is its time over `slot`.
    [[nodiscard]] Spent spent(std::int64_t first, std::int64_t count) const;

    static std::int64_t slot_of(WallTime time) { return time.time_since_epoch() / slot; }

private:
    struct Slot {
        std::int64_t number = -1;
        Spent spent{};
    };
    void add(std::int64_t number, Activity activity, Duration duration);

    std::array<Slot, slots> ring_{};
    Activity activity_{};
    WallTime since_ = WallTime::min();
};

}  // namespace raa::monitor
