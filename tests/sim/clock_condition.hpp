// Lamport's Clock Condition: if a happened before b, C(a) < C(b). It is enough to check each event against
// its direct causes, and those are found with no Lamport time: by order, message number and vector.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "common/protocol/event.hpp"

namespace raa::sim {

class ClockCondition {
public:
    // Every event of the run, in true order. Throws Violation.
    void see(const Event& event);

private:
    using MessageId = std::tuple<Incarnation, Incarnation, std::uint64_t>;  // from, to and number

    void expect_after(Incarnation who, std::uint64_t seq, const Event& event, std::string_view why) const;

    std::map<Incarnation, std::vector<LamportTime>> times_;  // by seq, from 1
    std::map<MessageId, std::uint64_t> sends_;               // the seq of each that is in flight
};

}  // namespace raa::sim
