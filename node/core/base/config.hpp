#pragma once

#include "common/clock/physical.hpp"
#include "common/protocol/stored.hpp"

namespace raa {

inline constexpr Duration usual_patience = std::chrono::milliseconds{100};
inline constexpr Duration endless_patience = Duration::max();

struct NodeConfig {
    Address address;  // what peers dial: the member's identity
    std::string name;
    std::string version;
    Fingerprints fingerprints;
    Settings settings;
    std::vector<Address> peers;
    std::uint16_t events_port{};
    std::uint64_t seed{};    // random, and new in every process
    std::string ticket_key;  // 32 random hexadecimal digits; unlike the seed, never shown

    bool retention = true;
    Duration patience = usual_patience;  // rule 15

    std::optional<StoredState> stored;  // what its state directory held
    std::string boot;  // changes whenever the host's steady clock starts again; empty if that is unknown
    bool new_group{};
    bool join{};  // it founds no group, and waits until that of its peers has a seat for it

    Duration clock_offset{};
    double clock_drift_ppm{};
    Duration min_delay = PhysicalClock::usual_min_delay;

    // Whether the group follows rules 11 to 19. Membership and sessions need this before any algorithm runs.
    [[nodiscard]] bool stays_up() const { return settings.algorithm == Algorithm::ricart_agrawala; }
};

}  // namespace raa
