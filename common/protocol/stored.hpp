// What a state directory holds: docs/design/formats.md.
#pragma once

#include "common/protocol/message.hpp"

namespace raa {

struct StoredEventcount {
    std::string name;
    std::optional<Address> owner;       // not a Member, which --new-group renumbers; none if it has left
    std::optional<std::int64_t> value;  // at its owner

    auto operator<=>(const StoredEventcount&) const = default;
    static void fields(auto& self, auto& field) {
        field("name", self.name);
        field("owner", self.owner);
        field("value", self.value);
    }
};

// Rule 25: what an acceptor has said about the list that is to follow that of `epoch`.
struct Promise {
    Epoch epoch{};
    Ballot ballot;
    std::optional<Proposal> vote;

    static void fields(auto& self, auto& field) {
        field("epoch", self.epoch);
        field("ballot", self.ballot);
        field("vote", self.vote);
    }
};

// Rule 36: a clock that goes on through restarts, and never counts more time than has passed.
struct Uptime {
    Duration total{};
    std::string boot;       // names the host's boot in which `total` was read
    Duration since_boot{};  // the host's steady clock at that moment

    static void fields(auto& self, auto& field) {
        field("total_us", self.total);
        field("boot", self.boot);
        field("since_boot_us", self.since_boot);
    }
};

struct StoredState {
    static constexpr std::string_view format = "raa-state";
    static constexpr std::uint32_t latest_version = 3;
    Address address;  // whose it is
    std::optional<Agreement> agreement;
    Duration old_lease{};  // of the group before this one, until that has surely run out
    Token ceiling{};
    LamportTime
        last_checkpoint{};  // the clock restarts from here, so that a later checkpoint has a later time
    std::vector<StoredEventcount> eventcounts;
    std::vector<Receipt> receipts;               // oldest first
    std::optional<WallTime> receipts_forgotten;  // the latest `began` among those that have made room
    std::optional<std::uint8_t> hellos_needed;   // from this many members, before `eventcounts` is complete
    std::optional<std::vector<Address>>
        new_group_peers;                     // listed beside the --new-group that led to `agreement`
    std::optional<MemberList> list;          // once it has changed
    std::optional<std::uint64_t> abandoned;  // the lineage of a group that --new-group has replaced
    std::optional<Promise> promise;
    std::optional<bool> forgetful;  // rule 26
    std::optional<Bequest> bequest;
    std::optional<bool> bequeathed;  // so its own eventcounts must stay as they are
    std::optional<bool> removed;
    std::optional<std::vector<Record>> records;  // from a state file, until they have become registers
    std::optional<bool> lacks_records;           // rule 30: it has yet to copy the registers
    std::optional<std::uint64_t> floor;          // rule 32
    std::optional<Uptime> uptime;

    [[nodiscard]] static std::uint32_t version() { return latest_version; }
    static void fields(auto& self, auto& field) {
        field("address", self.address);
        field("agreement", self.agreement);
        field("old_lease_us", self.old_lease);
        field("ceiling", self.ceiling);
        field("last_checkpoint", self.last_checkpoint);
        field("eventcounts", self.eventcounts);
        field("receipts", self.receipts);
        field("receipts_forgotten_us", self.receipts_forgotten);
        field("hellos_needed", self.hellos_needed);
        field("new_group_peers", self.new_group_peers);
        field("list", self.list);
        field("abandoned", self.abandoned);
        field("promise", self.promise);
        field("forgetful", self.forgetful);
        field("bequest", self.bequest);
        field("bequeathed", self.bequeathed);
        field("removed", self.removed);
        field("records", self.records);
        field("lacks_records", self.lacks_records);
        field("floor", self.floor);
        field("uptime", self.uptime);
    }
};

// Covers all the other rows of the state's database, so that one which is missing or stale is noticed.
struct StoredTotals {
    std::uint64_t saves{};
    std::uint64_t rows{};
    std::uint64_t sum{};  // of their checksums

    void add(std::uint32_t checksum) {
        ++rows;
        sum += checksum;
    }
    void remove(std::uint32_t checksum) {
        --rows;
        sum -= checksum;
    }
    static void fields(auto& self, auto& field) {
        field("saves", self.saves);
        field("rows", self.rows);
        field("sum", self.sum);
    }
};

struct LinkCounts {
    Incarnation peer;
    std::uint64_t sent{};
    std::uint64_t received{};

    static void fields(auto& self, auto& field) {
        field("peer", self.peer);
        field("sent", self.sent);
        field("received", self.received);
    }
};

// One node's state just before its first event stamped `at` or later.
struct LocalState {
    static constexpr std::string_view format = "raa-checkpoint";
    static constexpr std::uint32_t latest_version = 2;
    LamportTime at{};
    Agreement agreement;
    Incarnation by;
    std::string name;
    LamportTime lamport{};
    VectorClock vector;
    WallTime time;
    std::vector<Claim> claims;        // its own clients' holds and waits
    std::vector<LockRequest> queued;  // other nodes' requests that its algorithm remembers
    std::vector<EventcountValue> eventcounts;
    std::vector<LinkCounts> links;
    std::optional<MemberList> list;  // once it has changed

    // The lowest that can hold it, so that an earlier release refuses only what it would misread.
    [[nodiscard]] std::uint32_t version() const { return list ? 2 : 1; }
    [[nodiscard]] MemberList members() const { return list.value_or(MemberList::of(agreement)); }
    static void fields(auto& self, auto& field) {
        field("at", self.at);
        field("agreement", self.agreement);
        field("incarnation", self.by);
        field("name", self.name);
        field("lamport", self.lamport);
        field("vector", self.vector);
        field("time_us", self.time);
        field("claims", self.claims);
        field("queued", self.queued);
        field("eventcounts", self.eventcounts);
        field("links", self.links);
        field("list", self.list);
    }
};

}  // namespace raa
