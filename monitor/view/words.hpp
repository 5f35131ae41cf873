// The monitor's findings as printable text, for the plain lines and the dashboard.
#pragma once

#include "monitor/model/picture.hpp"

namespace raa::monitor {

// "12:00:41.204", in the local zone. A gap may come before the first event, so no time at all gives dashes.
std::string clock_text(WallTime time);
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);

std::string headline(const Summary& summary);  // "NO OVERLAP"
std::string totals(const Summary& summary);    // "18 entries, 0 missed"

std::string_view label_of(const Alarm& alarm);  // "OVERLAP"
std::string tell(const Alarm& alarm, const Group& group);
// A line for each section, and one that says why they are in no order.
std::vector<std::string> evidence(const Alarm& alarm, const Group& group);

std::string tell(const Gap& gap);        // without its subject
std::string tell(const Change& change);  // likewise
std::string tell(const Doubt& doubt, const Group& group);
std::string_view tell(BlindSpot spot);
std::string tell(const Waiting& waiting, const Group& group);
std::string tell(const Picture::Obstacle& obstacle, const Group& group);
std::string tell(const Deadlock::Wait& wait, const Group& group);
std::string tell(const Requester& client);

}  // namespace raa::monitor
