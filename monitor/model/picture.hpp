// The group at one moment, as plain data for the dashboard and the metrics.
#pragma once

#include "common/protocol/deadlock.hpp"
#include "monitor/model/findings.hpp"
#include "monitor/model/statistics.hpp"

namespace raa::monitor {

enum class Health : std::uint8_t {
    forming,
    joining,
    ready,
    cut_off,  // it runs, without a majority
    stopping,
    stopped,  // it said BYE
    down,     // the group does not hear it either
    awaited,  // the group is forming without it so far, or is adding it
    unheard,  // the monitor does not hear it, and the group has not said that it is gone
    removed,
};

struct Picture {
    struct Node {
        Health health{};
        Role role{};
        std::optional<WallTime> removed_at;  // if that was during the watch
        Activity activity{};
        LamportTime lamport{};
        WallTime time;                  // what its physical clock reads now
        std::optional<Duration> ahead;  // of the slowest clock
        std::uint64_t restarts{};       // new incarnations
        std::uint64_t entries{};
        Duration median_wait{};
        Duration slow_wait{};  // the 99th percentile
        Timeline timeline;
        std::map<std::string, std::uint64_t> messages;
        bool draining{};
        std::optional<std::string> disk_fault;  // why it cannot write its state directory; not yet printable
        std::uint64_t passed_over{};            // by this many entries
        Duration since_passed_over{};

        [[nodiscard]] bool up() const { return health <= Health::ready || health == Health::stopping; }
    };

    // Why a request has not been granted.
    struct Obstacle {
        enum class Kind : std::uint8_t {
            replies,
            holder,
            durable_hold,
            kept,  // by --at-least
            silent_holder,
            earlier_request,
            silent_request,
            old_claim,  // of a hold that was reclaimed
            silent_member,
            slot,  // of a semaphore
            drain,
            leaving,
            majority,
            joining
        };
        Kind kind{};
        Member who{};
        LamportTime stamp{};  // of a silent request
    };
    struct Row {
        Claim claim;
        bool former{};      // its node has restarted since, and the group has yet to drop the old one
        bool reclaimed{};   // a hold that came from another node, or from before a restart
        Obstacle obstacle;  // of a waiter
        bool deadlocked{};
        std::optional<DurableHold> stored;  // with its present age
    };
    struct Lock {
        std::vector<Row> holders;
        std::vector<Row> old_claims;
        std::vector<Row> waiters;  // in the order of their stamps
    };

    struct Eventcount {
        struct Awaiter {
            Member member{};
            std::int64_t value{};
        };
        std::optional<Member> owner;  // with `value`, once it has been advanced
        std::int64_t value{};
        std::vector<Awaiter> awaiters;
    };

    using News = std::variant<EventPtr, Gap, Change, std::string>;

    Group group;
    std::vector<Node> nodes;            // by Member, the removed too
    std::map<std::string, Lock> locks;  // those in use, and the last few that were
    std::map<std::string, Eventcount> eventcounts;
    std::vector<News> news;  // the latest last
    Duration skew{};
    std::vector<Deadlock> deadlocks;

    [[nodiscard]] bool formed() const {
        return std::ranges::any_of(nodes, [](const Node& node) {
            return node.health != Health::forming && node.health != Health::awaited;
        });
    }
};

}  // namespace raa::monitor
