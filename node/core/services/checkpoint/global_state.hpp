// Puts the members' local states together, and judges whether they are one consistent cut.
#pragma once

#include "common/protocol/stored.hpp"

namespace raa {

struct GlobalState {
    // Sent before the cut, and received after it.
    struct InFlight {
        Member from{};
        Member to{};
        std::uint64_t messages{};
    };

    LamportTime at{};
    std::vector<std::string> names;  // by Member; not escaped
    std::vector<Claim> claims;       // by lock; holders first, then waiters in stamp order
    std::vector<EventcountValue> eventcounts;
    std::vector<InFlight> in_flight;    // only links that have any
    std::vector<std::string> problems;  // printable sentences; none if the cut is consistent
};

// `states` is not empty, and each came from codec::decode_checkpoint. They may be in any order.
GlobalState assemble(const std::vector<LocalState>& states);

}  // namespace raa
