// Between a node and a monitor: queries on the node's ROUTER, and publications on its PUB socket.
#pragma once

#include <map>

#include "common/protocol/event.hpp"

namespace raa {

// A publication is one ZeroMQ frame: this prefix, then the message.
inline constexpr std::string_view publication_topic = "E";
// Nothing is published under this topic. While anybody subscribes to it, the node traces its messages.
inline constexpr std::string_view trace_topic = "T";
inline constexpr Duration heartbeat_interval = std::chrono::milliseconds{250};

// Where a node is now. It shows that the node lives, and reveals events missed at the stream's end.
struct Heartbeat {
    static constexpr std::string_view tag = "PULSE";
    Incarnation by;
    LamportTime lamport{};
    VectorClock vector;  // vector.at(by) is its latest event
    WallTime time;
    Readiness readiness{};
    std::vector<Member> silent;  // members of which it has no recent sign, even through others
    std::map<std::string, std::uint64_t> messages;  // the process's first sends, by kind
    std::optional<bool> draining;
    std::optional<std::string> disk_fault;  // why it cannot write its state directory
    std::optional<Epoch> epoch;             // of its list of members; none for 0

    static void fields(auto& self, auto& field) {
        field("incarnation", self.by);
        field("lamport", self.lamport);
        field("vector", self.vector);
        field("time_us", self.time);
        field("standing", self.readiness);
        field("silent", self.silent);
        field("messages", self.messages);
        field("draining", self.draining);
        field("disk_fault", self.disk_fault);
        field("epoch", self.epoch);
    }
};

// Part of a node's open events, which together may be more than a message holds.
struct SnapshotPage {
    static constexpr std::size_t most_events = 1'024;
    std::uint64_t after{};  // as asked
    bool more{};

    static void fields(auto& self, auto& field) {
        field("after", self.after);
        field("more", self.more);
    }
};

struct Snapshot {
    Heartbeat heartbeat;
    std::vector<EventPtr> open;  // in order: each Park, Request, Enter and Await that has not ended
    std::vector<EventcountValue> eventcounts;  // those that it owns
    std::optional<SnapshotPage> page;          // without it, `open` is whole

    static void fields(auto& self, auto& field) {
        field("pulse", self.heartbeat);
        field("open", self.open);
        field("eventcounts", self.eventcounts);
        field("page", self.page);
    }
};

struct Describe {
    static constexpr std::string_view tag = "DESCRIBE";
    std::optional<std::uint64_t> after;  // asks for one page: the open events with higher numbers

    static void fields(auto& self, auto& field) { field("after", self.after); }
};

struct Description {
    static constexpr std::string_view tag = "DESCRIPTION";
    Address address;
    std::uint16_t events_port{};
    Settings settings;
    std::vector<MemberView> members;   // by Member, the removed too; while forming, the nodes known so far
    std::optional<Snapshot> snapshot;  // once the group has formed
    std::optional<MemberList> list;    // once it has changed; `settings` then has the present size

    static void fields(auto& self, auto& field) {
        field("address", self.address);
        field("events_port", self.events_port);
        field("settings", self.settings);
        field("members", self.members);
        field("snapshot", self.snapshot);
        field("list", self.list);
    }
};

struct Fetch {
    static constexpr std::string_view tag = "FETCH";
    Incarnation of;
    std::uint64_t from{};

    static void fields(auto& self, auto& field) {
        field("incarnation", self.of);
        field("from", self.from);
    }
};

// Up to 1,024 consecutive events. What lies between `asked.from` and the first of them is gone for good;
// none at all means that the node has nothing of that incarnation from there on.
struct Fetched {
    static constexpr std::string_view tag = "FETCHED";
    Fetch asked;
    std::vector<EventPtr> events;

    static void fields(auto& self, auto& field) {
        field("asked", self.asked);
        field("events", self.events);
    }
};

// The answer to any query of a key that may not see the events.
struct Refusal {
    static constexpr std::string_view tag = "REFUSAL";
    std::string text;

    static void fields(auto& self, auto& field) { field("text", self.text); }
};

struct Batch {
    static constexpr std::string_view tag = "BATCH";
    std::vector<EventPtr> events;

    static void fields(auto& self, auto& field) { field("events", self.events); }
};

using Query = std::variant<Describe, Fetch>;
using Answer = std::variant<Description, Fetched, Refusal>;
using Publication = std::variant<Batch, Heartbeat>;

}  // namespace raa
