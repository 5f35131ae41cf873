#pragma once

#include "common/protocol/stored.hpp"

namespace raa {

// The demo's cycle: enter, hold, leave, rest.
struct LoopTimes {
    Duration hold;
    Duration rest;
};

struct NodeConfig {
    Address address;  // what peers dial: the member's identity
    std::string name;
    std::string version;
    Settings settings;
    std::vector<Address> peers;
    std::uint16_t events_port{};
    std::uint64_t seed{};  // random, and new in every process

    std::optional<LoopTimes> loop;
    Requester process;  // this process, shown as the loop's client
    bool retention = true;

    bool has_state_dir{};
    std::optional<StoredState> stored;  // what it held
    bool new_group{};

    Duration clock_offset{};
    double clock_drift_ppm{};
};

}  // namespace raa
