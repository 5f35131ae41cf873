// Named values that are kept on the disks of a majority: docs/design/registers.md.
#pragma once

#include "common/protocol/jobs.hpp"
#include "common/protocol/member_list.hpp"

namespace raa {

// A hold that needs no connection: one of `raa acquire`, or what `--at-least` keeps.
struct DurableHold {
    Mode mode{};
    Token token{};
    std::string owner;    // empty for --at-least
    RequesterPtr client;  // its remarks have any slot
    Incarnation grantor;
    WallTime granted;             // by the group's clock; it informs people and decides nothing
    std::optional<Duration> ttl;  // none if it never expires
    Ballot renewal;               // rule 36: of the round that added it, or last renewed it
    Duration age{};               // since that renewal
    std::optional<Breaker> broken;
    std::optional<std::uint64_t> caller;  // of an --at-least, as in call::Acquire

    [[nodiscard]] bool is_at_least() const { return owner.empty(); }
    // Until its TTL has passed. It is removed a little later.
    [[nodiscard]] std::optional<Duration> time_left() const {
        return ttl ? std::optional{std::max(*ttl - age, Duration::zero())} : std::nullopt;
    }
    // As it is shown, at `now` by the group's clock.
    [[nodiscard]] Claim as_claim(const std::string& lock, WallTime now) const {
        Claim claim{lock, mode, grantor.member, client, {}, token, std::max(now - granted, Duration::zero())};
        if (is_at_least()) claim.kept = time_left();
        if (!is_at_least()) claim.durable = {owner, time_left(), broken};
        return claim;
    }
    static void fields(auto& self, auto& field) {
        field("mode", self.mode);
        field("token", self.token);
        field("owner", self.owner);
        field("client", self.client);
        field("grantor", self.grantor);
        field("granted_us", self.granted);
        field("ttl_us", self.ttl);
        field("renewal", self.renewal);
        field("age_us", self.age);
        field("broken", self.broken);
        field("caller", self.caller);
    }
};

// A register's key starts with one of these letters, which says what its value has.
enum class RegisterKind : char {
    lock = 'L',  // `holds`; the lock's name follows
    job = 'J',   // `runs` and `periods`; the job's name follows
    key =
        'K',  // `done`; the length of the job's name in two hexadecimal digits, that name and a --key follow
};

inline std::string register_key(RegisterKind kind, std::string_view name = {}) {
    return std::string(1, raw(kind)).append(name);
}

struct RegisterValue {
    std::vector<DurableHold> holds;
    std::vector<JobRun> runs;
    std::vector<DonePeriod> periods;
    bool done{};

    [[nodiscard]] std::size_t items() const { return holds.size() + runs.size() + periods.size(); }
    [[nodiscard]] bool empty() const { return items() == 0 && !done; }
    static void fields(auto& self, auto& field) {
        field("holds", self.holds);
        field("runs", self.runs);
        field("periods", self.periods);
        field("done", self.done);
    }
};

// One member's copy of a register.
struct Register {
    std::string key;
    Ballot promised;  // never below `accepted`, but zero if the member has no such register
    Ballot accepted;
    RegisterValue value;
    Duration as_of{};  // on disk: the member's Uptime::total at which the holds had their ages

    [[nodiscard]] bool exists() const { return promised != Ballot{}; }
    static void fields(auto& self, auto& field) {
        field("key", self.key);
        field("promised", self.promised);
        field("accepted", self.accepted);
        field("value", self.value);
        field("as_of_us", self.as_of);
    }
};

}  // namespace raa
