// The verdict on a scripted run, in a few words.
#pragma once

#include <random>

#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/script.hpp"

namespace raa::monitor {

inline std::string told(const Summary& summary) {
    std::string text{name_of(summary.verdict())};
    if (summary.alarm && summary.alarm->fault != Fault::overlap)
        (text += ' ') += name_of(summary.alarm->fault);
    if (summary.missed > 0) text += ", missed " + std::to_string(summary.missed);
    if (summary.lost > 0) text += ", lost " + std::to_string(summary.lost);
    return text;
}

inline Summary checked(const Events& events, Scope scope = {}) {
    Checker checker{std::move(scope)};
    feed(checker, events);
    return checker.finish();
}

// The verdict, which must be the same backwards, with any one node's events last, and shuffled with repeats.
inline std::string verdict(const Events& events) {
    std::string expected = told(checked(events));
    CHECK(told(checked({events.rbegin(), events.rend()})) == expected);
    for (const Member late : {Member{0}, Member{1}, Member{2}}) {
        Events delayed = events;
        std::ranges::stable_partition(delayed,
                                      [&](const EventPtr& event) { return event->by.member != late; });
        CHECK(told(checked(delayed)) == expected);
    }
    for (unsigned seed = 1; seed <= 20; ++seed) {
        CAPTURE(seed);
        Events twice = events;
        twice.insert(twice.end(), events.begin(), events.end());
        std::ranges::shuffle(twice, std::mt19937{seed});
        CHECK(told(checked(twice)) == expected);
    }
    return expected;
}

}  // namespace raa::monitor
