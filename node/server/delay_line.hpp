// --delay and --jitter: holds what a node sends to its peers, as a slow network would. The core has stamped a
// frame and begun to count its lease before the frame gets here, so to the protocol this is such a network.
#pragma once

#include <map>
#include <random>

#include "node/core/base/outbox.hpp"

namespace raa::server {

struct Delay {
    Duration least{};
    Duration jitter{};  // up to this much more

    [[nodiscard]] Duration most() const { return least + jitter; }
    // Throws Failure{usage} if a group whose members all had this delay could not keep that lease.
    void check_against(Duration lease) const;
};

// A round trip is then a third of the lease, which leaves room within Timing::longest_round_trip.
inline constexpr int delays_per_lease = 6;

class DelayLine {
public:
    DelayLine(Delay delay, std::uint64_t seed) : delay_{delay}, random_{seed} {}

    // Takes the mail, and leaves in its place what is due at `now`. Each peer's stays in order, as on TCP.
    void pass(Instant now, std::vector<Outbox::Mail>& mail);
    // The same for a node that is ending, whose BYE must not be left behind.
    void flush(std::vector<Outbox::Mail>& mail);
    [[nodiscard]] Instant next_due() const { return held_.empty() ? never : held_.begin()->first; }

private:
    void take_until(Instant time, std::vector<Outbox::Mail>& mail);

    Delay delay_;
    std::mt19937_64 random_;
    std::multimap<Instant, Outbox::Mail> held_;
    std::map<Address, Instant> last_due_;  // of those with mail here
};

}  // namespace raa::server
