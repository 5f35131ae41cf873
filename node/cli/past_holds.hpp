// The members' records, merged into one for each hold, and those as lines.
#pragma once

#include <map>

#include "common/protocol/history.hpp"

namespace raa::cli {

struct PastHold {
    HoldRecord latest;
    std::string node;  // that has the latest
    WallTime began;
    std::optional<Duration> waited;
    bool reclaimed{};
};

class PastHolds {
public:
    void add(HoldRecord record, const std::string& node);
    std::vector<PastHold> take();  // oldest first

private:
    std::map<std::tuple<Token, Incarnation, std::string>, PastHold> holds_;
};

std::string line_of(const PastHold& hold);
// Scripts depend on its fields: add to them, and rename none.
std::string json_of(const PastHold& hold, std::optional<WallTime> complete_from);

}  // namespace raa::cli
