// The members' records, merged into one for each hold, and those as lines.
#pragma once

#include <map>

#include "common/protocol/client.hpp"

namespace raa::cli {

struct PastHold {
    HoldRecord latest;
    std::string node;  // that had it last; for a durable hold, its grantor if that is on record
    WallTime began;
    std::optional<Duration> waited;
    bool reclaimed{};
    std::optional<DurableClaim> durable;  // if a status showed it as held
};

// From when the records are complete.
struct Completeness {
    WallTime all;
    WallTime commands;
};

class PastHolds {
public:
    void add(HoldRecord record, const std::string& node);
    // Call it after add(). No record tells that a durable hold goes on, and its beginning may be long gone.
    void add_durable_holders(const call::Status& status);
    [[nodiscard]] bool has_unexplained() const;  // durable holds that have neither ended nor been seen held
    std::vector<PastHold> take();                // oldest first

private:
    std::map<std::tuple<Token, std::string, Incarnation>, PastHold> holds_;
};

std::string line_of(const PastHold& hold);
// Scripts depend on its fields: add to them, and rename none.
std::string json_of(const PastHold& hold, std::optional<Completeness> complete_from);

}  // namespace raa::cli
