// What several kinds of message share.
//
// Every struct under protocol/ lists its fields once, in `fields`, which both reads and writes it. A reader
// skips fields that it does not know and insists on all but std::optional ones, so a field added later must
// be optional. Between nodes fields go by position, so it must also be the last of the outermost struct:
// where one `fields` calls another, a field added to the inner one would move those after it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/clock/time.hpp"
#include "common/limits.hpp"
#include "common/protocol/address.hpp"
#include "common/protocol/prefixes.hpp"
#include "common/text/text.hpp"
#include "common/types.hpp"

namespace raa {

inline constexpr Duration shortest_lease = std::chrono::milliseconds{200};
inline constexpr Duration longest_lease = std::chrono::hours{24};
// A client that has moved says how long it has had a hold. This limit keeps that age small enough to encode.
inline constexpr Duration longest_hold = std::chrono::years{100};

// What every member must have been started with.
struct Settings {
    std::string group = "raa";
    std::uint8_t size = 3;
    Algorithm algorithm = Algorithm::ricart_agrawala;
    Duration lease = std::chrono::seconds{3};
    std::optional<bool> ephemeral;  // no member has a state directory; true or absent, never false

    [[nodiscard]] Settings with_size(std::size_t members) const {
        return {group, static_cast<std::uint8_t>(members), algorithm, lease, ephemeral};
    }
    [[nodiscard]] bool same_but_for_size(const Settings& other) const {
        return with_size(other.size) == other;
    }

    bool operator==(const Settings&) const = default;
    static void fields(auto& self, auto& field) {
        field("group", self.group);
        field("nodes", self.size);
        field("algorithm", self.algorithm);
        field("lease_us", self.lease);
        field("ephemeral", self.ephemeral);
    }
};

struct Agreement {
    Settings settings;
    std::vector<Address> members;  // sorted; the group gives them their ids in this order

    [[nodiscard]] bool well_formed() const {
        return !members.empty() && members.size() == settings.size && members.size() <= limits::members &&
               std::ranges::adjacent_find(members, std::greater_equal{}) == members.end();
    }
    bool operator==(const Agreement&) const = default;
    static void fields(auto& self, auto& field) {
        field("settings", self.settings);
        field("members", self.members);
    }
};

// How far a node is from granting locks.
enum class Readiness : std::uint8_t {
    forming,      // the members have not all met
    no_majority,  // too few members answer
    joining,      // a majority answers; waiting out earlier leases, or for HELLOs
    ready,
    stopping,
};
constexpr auto names(Readiness /*unused*/) {
    return name_list("forming", "no_majority", "joining", "ready", "stopping");
}

enum class Role : std::uint8_t {
    voter,
    joining,  // it answers, but counts in no majority and grants nothing
    leaving,  // it still counts, and grants nothing new
    removed,
};
constexpr auto names(Role /*unused*/) {
    return name_list("voter", "joining", "leaving", "removed");
}

// Of a node's secrets. They inform the operator and decide nothing.
struct Fingerprints {
    std::optional<std::string> secret;  // the one that it listens with
    std::optional<std::string> also_secret;

    static void fields(auto& self, auto& field) {
        field("secret_fingerprint", self.secret);
        field("also_secret_fingerprint", self.also_secret);
    }
};

// The list of clients that a node goes by. It informs the operator and decides nothing.
struct ClientListState {
    std::string fingerprint = "none";  // which stands for no list, and for an empty one
    bool stale{};                      // the file cannot be used, so this is the last good list

    static void fields(auto& self, auto& field) {
        field("fingerprint", self.fingerprint);
        field("stale", self.stale);
    }
};

// One member, as some node sees it.
struct MemberView {
    Address address;
    std::string name;     // its address, until it has said otherwise
    std::string version;  // empty, until it has said
    bool up{};
    std::optional<std::string> disk_fault;  // why it cannot write its state directory
    Fingerprints fingerprints;
    std::optional<Role> role;                // none for a voter
    std::optional<ClientListState> clients;  // none while the member is out of touch

    [[nodiscard]] bool removed() const { return role == Role::removed; }
    static void fields(auto& self, auto& field) {
        field("name", self.name);
        field("address", self.address);
        field("version", self.version);
        field("up", self.up);
        field("disk_fault", self.disk_fault);
        Fingerprints::fields(self.fingerprints, field);
        field("role", self.role);
        field("clients", self.clients);
    }
};

// What a client says of one request. It informs people, and decides nothing but a semaphore's slots.
struct Remarks {
    std::optional<std::string> label;
    std::optional<std::uint8_t> limit;  // of a semaphore
    std::optional<std::uint8_t> slot;
    std::optional<std::vector<std::uint64_t>>
        within;                           // the hold_id of each hold that lasts until this one has ended
    std::optional<std::string> given_as;  // the name that the user gave, if the lock is its resolved path
    std::optional<bool> job;  // the hold is for a command of `raa lock` or `raa once`, and not for a program

    bool operator==(const Remarks&) const = default;
    static void fields(auto& self, auto& field) {
        field("label", self.label);
        field("limit", self.limit);
        field("slot", self.slot);
        field("within", self.within);
        field("given_as", self.given_as);
        field("job", self.job);
    }
};

// Somebody ended a hold with `raa break`.
struct Breaker {
    std::string user;
    std::string host;
    std::string reason;  // may be empty

    static void fields(auto& self, auto& field) {
        field("user", self.user);
        field("host", self.host);
        field("reason", self.reason);
    }
};

// "broken by", whom and why, in one printable line.
inline std::string tell(const Breaker& by) {
    return printable("broken by " + by.user + '@' + by.host + (by.reason.empty() ? "" : ": ") + by.reason);
}

// Who asked for a lock. It informs people and decides nothing.
struct Requester {
    std::string host;
    std::uint32_t pid{};
    std::string user;
    std::string command;
    Remarks remarks;
    std::optional<bool> remote;  // so `user` is the name of its key, and `host` the address that it came from

    // A caller over HTTP has no pid.
    [[nodiscard]] std::string process() const {
        return user + '@' + host + (pid == 0 ? "" : " pid " + std::to_string(pid));
    }
    static void fields(auto& self, auto& field) {
        field("host", self.host);
        field("pid", self.pid);
        field("user", self.user);
        field("command", self.command);
        Remarks::fields(self.remarks, field);
        field("remote", self.remote);
    }
};
using RequesterPtr = std::shared_ptr<const Requester>;  // never null

// What a durable hold, or a request for one, has beyond an ordinary one.
struct DurableClaim {
    std::string owner;
    std::optional<Duration> left;  // of its TTL; none if it never expires
    std::optional<Breaker> broken;

    static void fields(auto& self, auto& field) {
        field("owner", self.owner);
        field("left_us", self.left);
        field("broken", self.broken);
    }
};

// A client's request for a lock: a holder if it has a token, else a waiter.
struct Claim {
    std::string lock;
    Mode mode{};
    Member member{};
    RequesterPtr client;
    std::optional<LamportTime> stamp;  // none while its node cannot ask the group
    std::optional<Token> token;
    Duration age{};                // since the grant, or for a waiter since it asked
    std::optional<Duration> kept;  // its client is done, and `--at-least` keeps the lock for this much longer
    std::optional<std::vector<Stamp>> blocked_by;  // silent members' requests that a waiter cannot pass over
    std::optional<bool> leftovers;  // its command has ended, and what that left running keeps the lock
    std::optional<bool> stopping;   // it is no durable hold, and `raa break` has told its client to stop
    std::optional<DurableClaim> durable;
    std::optional<std::uint64_t>
        seal;  // Seal::id, if its client can withdraw it, perhaps unknown to its node

    // A watch reports a change of this.
    [[nodiscard]] auto holder() const { return std::pair{token, durable && durable->broken}; }
    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("mode", self.mode);
        field("member", self.member);
        field("client", self.client);
        field("stamp", self.stamp);
        field("token", self.token);
        field("age_us", self.age);
        field("kept_us", self.kept);
        field("blocked_by", self.blocked_by);
        field("leftovers", self.leftovers);
        field("stopping", self.stopping);
        field("durable", self.durable);
        field("seal", self.seal);
    }
};

struct EventcountValue {
    std::string name;
    std::int64_t value{};

    bool operator==(const EventcountValue&) const = default;
    static void fields(auto& self, auto& field) {
        field("name", self.name);
        field("value", self.value);
    }
};

}  // namespace raa
