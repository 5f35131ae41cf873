#include "monitor/view/diagram/causality.hpp"

namespace raa::monitor {

Causality::Causality(const std::vector<EventPtr>& events) {
    std::map<Incarnation, std::size_t> life_of;
    for (const EventPtr& event : events) {
        if (life_of.emplace(event->by, lives_.size()).second) lives_.push_back(event->by);
    }

    std::vector<std::vector<std::size_t>> placed(lives_.size());  // by life
    for (const EventPtr& event : events) {
        Place place{.life = life_of.at(event->by), .clock = std::vector<std::uint32_t>(lives_.size())};

        // Of each life, the latest event here that the vector counts.
        std::vector<std::size_t> causes;
        if (!placed[place.life].empty()) causes.push_back(placed[place.life].back());
        for (const auto& [who, seq] : event->vector.entries()) {
            const auto life = life_of.find(who);
            if (who == event->by || life == life_of.end()) continue;
            const std::vector<std::size_t>& theirs = placed[life->second];
            const auto later =
                std::ranges::upper_bound(theirs, seq, {}, [&](std::size_t it) { return events[it]->seq; });
            if (later != theirs.begin()) causes.push_back(*std::prev(later));
        }

        // Latest first, so that a cause which another implies adds nothing.
        std::ranges::sort(causes, std::greater{});
        for (const std::size_t index : causes) {
            const Place& cause = places_[index];
            if (place.clock[cause.life] >= cause.clock[cause.life]) continue;
            place.after.push_back(index);
            std::ranges::transform(place.clock, cause.clock, place.clock.begin(), std::ranges::max);
        }
        ++place.clock[place.life];
        placed[place.life].push_back(places_.size());
        places_.push_back(std::move(place));
    }
}

}  // namespace raa::monitor
