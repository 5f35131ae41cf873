#pragma once

#include <initializer_list>
#include <random>

#include "common/clock/time.hpp"

namespace raa::sim {

// The standard's distributions differ between libraries, and a seed must replay anywhere.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_{seed} {}

    std::uint64_t next() { return engine_(); }
    std::size_t below(std::size_t bound) { return next() % bound; }
    double unit() {
        return static_cast<double>(next() >> 11U) / static_cast<double>(std::uint64_t{1} << 53U);
    }
    bool chance(double probability) { return probability > 0 && unit() < probability; }
    Duration up_to(Duration most) { return std::chrono::duration_cast<Duration>(most * unit()); }

    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace raa::sim
