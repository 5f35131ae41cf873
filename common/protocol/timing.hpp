// Every interval of the protocol, derived from the lease L.
#pragma once

#include <algorithm>

#include "common/clock/time.hpp"

namespace raa {

// Linux lets a time daemon slew the monotonic clock by 10%, and the oscillator may add half a percent. While
// the slowest such clock counts `span`, the fastest counts 1.105 / 0.895 = 1.235 times as much.
constexpr Duration with_margin(Duration span) {
    return span + span / 25 * 6;
}
constexpr Duration without_margin(Duration span) {
    return span / 31 * 25;
}

struct Timing {
    Duration lease;

    // A node starts a round of PINGs this often, and a client renews its holds.
    [[nodiscard]] constexpr Duration renewal_interval() const { return lease / 10; }

    // How far back a witness remembers.
    [[nodiscard]] constexpr Duration memory() const { return 3 * lease; }

    // The silence that proves a lease over. Witnesses answer at different moments of the round trip, and the
    // proof needs one whole lease during which they were all unasked.
    [[nodiscard]] constexpr Duration expiry_threshold(Duration round_trip) const {
        return with_margin(lease + round_trip);
    }

    // A client begins to stop this long before a deadline that has not been renewed.
    [[nodiscard]] constexpr Duration client_warning() const { return lease / 4; }

    // `raa lock` sends KILL this long before its deadline, which leaves the job's processes time to die.
    [[nodiscard]] constexpr Duration job_kill_margin() const { return lease / 10; }

    // Its supervisor wakes this often even when stopped, and a second alarm this much later backs the first.
    [[nodiscard]] constexpr Duration job_alarm_interval() const { return lease / 10; }
    [[nodiscard]] constexpr Duration job_alarm_backup() const { return lease / 20; }

    // The rest decides only how quickly things happen, never who holds a lock.

    // A node grants only while this much of its lease is left.
    [[nodiscard]] constexpr Duration useful_lease() const { return lease / 2; }

    // After three missed rounds a peer is reported as silent.
    [[nodiscard]] constexpr Duration suspicion() const { return renewal_interval() * 7 / 2; }

    // In a large group a member may be asked only in every other round.
    [[nodiscard]] constexpr Duration between_light_pings() const { return renewal_interval() * 5 / 2; }

    // A light round with no majority by then is followed by a full one, before the lease counts as stalled.
    [[nodiscard]] constexpr Duration light_round_patience() const { return renewal_interval() / 2; }

    // With slower answers, less than half of the lease is left before each renewal, and the node does not
    // grant.
    [[nodiscard]] constexpr Duration longest_round_trip() const { return lease / 2 - renewal_interval(); }

    [[nodiscard]] constexpr Duration retransmission() const {
        return std::min<Duration>(lease / 20, std::chrono::milliseconds{200});
    }

    // From TERM to KILL for a job whose hold is revoked. The whole group is waiting for it.
    [[nodiscard]] constexpr Duration job_revoke_grace() const { return lease / 8; }

    // From TERM to KILL for what an interrupted job leaves running.
    [[nodiscard]] constexpr Duration job_leftover_grace() const {
        return std::min<Duration>(lease / 4, std::chrono::seconds{2});
    }

    // How long a monitor waits for a silent node: the group has noticed a death by then, and has said so.
    [[nodiscard]] constexpr Duration monitor_patience() const { return lease / 2 + std::chrono::seconds{2}; }

    // A permission that is kept for longer would stall its lock if this node crashed.
    [[nodiscard]] constexpr Duration retention() const {
        return std::min<Duration>(renewal_interval(), std::chrono::milliseconds{500});
    }

    // A node whose lease has not grown for this long sends its remote clients away, while they can still
    // reclaim.
    [[nodiscard]] constexpr Duration stalled_lease() const { return renewal_interval() * 7 / 4; }

    // How long an acknowledgement waits for a message to ride on.
    [[nodiscard]] constexpr Duration ack_delay() const { return retransmission() / 4; }

    // How often the library reads a busy client's socket, for replies that no caller is there to read.
    [[nodiscard]] constexpr Duration client_poll_interval() const {
        return std::min<Duration>(lease / 20, std::chrono::milliseconds{50});
    }
};

}  // namespace raa
