// What one seed decides. Each fault is on in some seeds and off in others, so that none hides another.
#pragma once

#include <string>

#include "common/protocol/group.hpp"
#include "tests/sim/random.hpp"

namespace raa::sim {

enum class Disks : std::uint8_t { kept, none, unreliable };
constexpr auto names(Disks /*unused*/) {
    return name_list("state directories", "ephemeral", "state directories that get lost");
}

constexpr bool allows_changes(Algorithm algorithm) {
    return algorithm == Algorithm::ricart_agrawala || algorithm == Algorithm::lamport;
}

struct Plan {
    Plan(Algorithm algorithm, bool with_changes, Random& random);
    [[nodiscard]] std::string describe() const;
    // Ordinary delays must suit it, or nothing is promised.
    [[nodiscard]] Duration shorter_lease() const { return std::min(settings.lease, new_lease); }

    Settings settings;
    bool changes{};       // of members
    std::size_t hosts{};  // the founders, and those that may be added
    Disks disks{};
    bool retention{};
    bool drift{};                    // of clocks, up to the most that the kernel lets them slew
    std::vector<Duration> patience;  // by host
    bool eventcounts{};
    bool checkpoints{};
    bool compounds{};  // semaphores, and two locks together
    bool records{};
    std::size_t owners{};  // of durable holds
    bool slow_disks{};     // a write may take longer than a lease
    bool new_group{};      // at the end, with --new-group and under the same faults
    Duration new_lease{};  // of that group
    std::size_t clients{};
    std::size_t lock_names{};
    Duration latency{};  // the longest ordinary delay

    bool calm{};  // none of what follows
    double loss{};
    double duplication{};
    double straggling{};  // the share of messages that take up to two leases
    bool partitions{};
    bool crashes{};
    bool stops{};
    bool pauses{};
    bool wall_steps{};
    bool bad_disks{};
    bool lost_files{};  // a state file is removed while its node runs
    bool slow_sockets{};
    bool bad_clients{};
    bool remote_clients{};
    bool drains{};
    bool breaks{};
};

}  // namespace raa::sim
