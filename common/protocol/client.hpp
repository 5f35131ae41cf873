// Between a node and its clients: each message behind a 4-byte big-endian length, on a Unix socket or in
// ZeroMQ frames. This file has what the node sends.
#pragma once

#include <map>

#include "common/protocol/client_calls.hpp"

namespace raa::call {

struct Welcome {
    static constexpr std::string_view tag = "welcome";
    std::uint32_t version = protocol_version;
    std::string node;
    Duration lease{};
    std::optional<bool> reclaims;  // its grants carry tickets

    static void fields(auto& self, auto& field) {
        field("version", self.version);
        field("node", self.node);
        field("lease_us", self.lease);
        field("reclaims", self.reclaims);
    }
};

// Only to a remote client: before the Welcome, and before the next answer whenever it has changed.
struct Directory {
    static constexpr std::string_view tag = "directory";
    Address self;
    std::vector<Address> others;
    bool leave{};  // this node is draining, stopping or out of touch, so another would serve better
    bool stay{};   // a reclaim would fail just now, so a client with holds does better to wait for this node

    bool operator==(const Directory&) const = default;
    static void fields(auto& self, auto& field) {
        field("self", self.self);
        field("others", self.others);
        field("leave", self.leave);
        field("stay", self.stay);
    }
};

// The hold's deadline is the client's clock when it sent the Acquire, plus `span`. Counting from this
// message's arrival would leave a client inside after a slow answer.
struct Granted {
    static constexpr std::string_view tag = "granted";
    std::uint64_t id{};
    Token token{};
    Duration span{};
    std::optional<Ticket> ticket;  // where the hold can be reclaimed
    // To a remote client that has sent a Renew since: `span` counts from the sending of this one, its latest.
    std::optional<std::uint64_t> renewal;
    std::optional<std::uint8_t> slot;
    std::optional<std::vector<Ticket>> slot_tickets;  // which a Reclaim needs too

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("token", self.token);
        field("span_us", self.span);
        field("ticket", self.ticket);
        field("renewal", self.renewal);
        field("slot", self.slot);
        field("slot_tickets", self.slot_tickets);
    }
};

// A durable hold. The caller may rely on it for `span` of its own clock, from when it sent the call. A
// Session passes on what is left of that.
struct Stored {
    static constexpr std::string_view tag = "stored";
    std::uint64_t id{};
    Token token{};
    std::string owner;
    std::optional<std::uint8_t> slot;
    std::optional<Duration> ttl;
    std::optional<Duration> span;  // none if it never expires

    // Rule 36: the caller's clock may be 10.5% slow.
    static Stored of(const DurableHold& hold) {
        return {{},         hold.token,
                hold.owner, hold.client->remarks.slot,
                hold.ttl,   hold.ttl ? std::optional{*hold.ttl / 1000 * 895} : std::nullopt};
    }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("token", self.token);
        field("owner", self.owner);
        field("slot", self.slot);
        field("ttl_us", self.ttl);
        field("span_us", self.span);
    }
};

struct JobList {
    static constexpr std::string_view tag = "job_list";
    std::uint64_t id{};
    std::vector<JobHistory> jobs;  // by name
    bool more{};

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("jobs", self.jobs);
        field("more", self.more);
    }
};

// Every hold that is still alive may last until the client's clock when it sent the Renew, plus `span`.
struct Renewed {
    static constexpr std::string_view tag = "renewed";
    std::uint64_t id{};
    Duration span{};

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("span_us", self.span);
    }
};

// The node is stopping, or somebody has broken the hold: it will not be renewed, and should be released soon.
struct Revoked {
    static constexpr std::string_view tag = "recalled";
    std::uint64_t id{};
    std::optional<std::string> broken;  // "broken by", whom and why, in one printable line
    std::optional<Duration> grace;      // it is still renewed for this long, and then revoked again

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("broken", self.broken);
        field("grace_us", self.grace);
    }
};

// The hold's deadline has passed. It comes before any Renewed that does not cover that hold.
struct Lost {
    static constexpr std::string_view tag = "lost";
    std::uint64_t id{};
    std::string text;

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("text", self.text);
    }
};

struct Value {
    static constexpr std::string_view tag = "value";
    std::uint64_t id{};
    std::int64_t value{};

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("value", self.value);
    }
};

struct Holds {
    static constexpr std::string_view tag = "holds";
    std::uint64_t id{};
    HistoryPage page;

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        HistoryPage::fields(self.page, field);
    }
};

// What a Change has come to, or waits for; or the deadlock that an Acquire is part of.
struct Progress {
    static constexpr std::string_view tag = "progress";
    std::uint64_t id{};
    std::string text;  // one printable line

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("text", self.text);
    }
};

enum class Error : std::uint8_t {
    busy,         // a try, or a time-out, behind somebody else; an await that timed out
    unavailable,  // no majority, or a needed member is silent
    invalid,      // the call itself is wrong
    limit,        // past a stated limit
    value_lost,   // the eventcount's owner no longer has its value
    denied,       // the call is beyond this user's rights, or this key's role
    broken,       // the durable hold has been broken; a Session says it of a Compound too
};
constexpr auto names(Error /*unused*/) {
    return name_list("busy", "unavailable", "invalid", "limit", "value_lost", "denied", "broken");
}

// The text of a Failed begins with this if the node will not be back.
inline constexpr std::string_view removal_notice = "this node was removed from its group";

// With id 0 it is about the connection, and the node reads nothing more from it.
struct Failed {
    static constexpr std::string_view tag = "failed";
    std::uint64_t id{};
    Error error{};
    std::string text;  // one printable line

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("error", self.error);
        field("text", self.text);
    }
};

struct Status {
    static constexpr std::string_view tag = "status";
    std::uint64_t id{};
    std::string node;
    Readiness readiness{};
    std::string summary;  // the readiness in a sentence
    Settings settings;
    std::vector<MemberView> members;  // a Member below is a place in this; while forming, those known
    std::vector<Member> quorum;       // under a voting algorithm
    std::vector<Member> unanswered;   // whose claims are missing
    std::vector<Claim> claims;        // by lock; holders first, then waiters in stamp order
    std::uint64_t omitted{};          // claims past the limit
    std::vector<EventcountValue> eventcounts;  // those that this node owns
    LamportTime lamport{};
    WallTime time;  // the synchronised physical clock
    std::uint64_t entries{};
    std::map<std::string, std::uint64_t> messages;  // first sends of the algorithm's messages, by kind
    std::uint64_t remembered{};                     // requests, anybody's, in this node's queues
    std::optional<std::uint64_t> noted;             // and in its notes, if its algorithm keeps any
    bool draining{};
    std::vector<Member> passed_over;  // members that requests here do not wait for just now
    std::optional<Member> self;       // once the group has formed
    bool holding{};                   // a lock is held through this node
    bool joined{};                    // a restarted node is ready before it has
    bool reclaims{};                  // holds can outlive a restart of their node
    std::optional<std::vector<std::string>> restart_obstacles;  // to doing without any one member
    Epoch epoch{};                                              // of the list of members
    std::vector<Address> applicants;                            // nodes that wait to be added
    std::optional<std::vector<raa::Record>> records;  // the latest of the latest names, as this node has them
    std::optional<bool> watching;                     // more will follow
    std::optional<bool> skipped;                      // changes before this one were left out of the watch
    std::int64_t clock_ahead_us{};                    // `time`, less the wall clock of the node's host
    Prefixes prefixes;                                // of the caller's key, which is shown no other names

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("node", self.node);
        field("standing", self.readiness);
        field("summary", self.summary);
        field("settings", self.settings);
        field("members", self.members);
        field("quorum", self.quorum);
        field("unanswered", self.unanswered);
        field("claims", self.claims);
        field("omitted", self.omitted);
        field("eventcounts", self.eventcounts);
        field("lamport", self.lamport);
        field("time_us", self.time);
        field("entries", self.entries);
        field("messages", self.messages);
        field("remembered", self.remembered);
        field("noted", self.noted);
        field("draining", self.draining);
        field("passed_over", self.passed_over);
        field("self", self.self);
        field("holding", self.holding);
        field("joined", self.joined);
        field("reclaims", self.reclaims);
        field("restart_obstacles", self.restart_obstacles);
        field("epoch", self.epoch);
        field("applicants", self.applicants);
        field("records", self.records);
        field("watching", self.watching);
        field("skipped", self.skipped);
        field("clock_ahead_us", self.clock_ahead_us);
        field("prefixes", self.prefixes);
    }
};

// The replies that a Session passes on to whoever has made the call. It deals with the others by itself.
using Result = std::variant<Value, Failed, Status, Progress, Holds, Stored, JobList>;
using Reply = EitherOf<std::variant<Granted, Renewed, Welcome, Revoked, Lost, Directory>, Result>;

}  // namespace raa::call
