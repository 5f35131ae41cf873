// What a node publishes about itself. Events are numbered from 1 in each incarnation.
#pragma once

#include "common/protocol/message.hpp"

namespace raa {
namespace event {

// Which request an event is about.
struct Subject {
    std::uint64_t request{};  // unique in its process; a request that outlives a lease expiry keeps it
    std::string lock;
    Mode mode{};

    static void fields(auto& self, auto& field) {
        field("request", self.request);
        field("lock", self.lock);
        field("mode", self.mode);
    }
};

// A client asked while the node could not ask the group. A Request or a Withdraw follows.
struct Park {
    static constexpr std::string_view tag = "park";
    Subject subject;
    RequesterPtr client;

    static void fields(auto& self, auto& field) {
        Subject::fields(self.subject, field);
        field("client", self.client);
    }
};

// Names a hold for its whole life: the incarnation that first granted it, and the token that it keeps.
struct Reclaim {
    Incarnation grantor;
    Token token{};
    bool resumed{};  // the client has taken the new deadline, so the hold goes on here

    static void fields(auto& self, auto& field) {
        field("grantor", self.grantor);
        field("token", self.token);
        field("resumed", self.resumed);
    }
};

// Its stamp is the event's Lamport time and incarnation.
//
// A reclaim has no Enter, in which a monitor that knows no reclaims would see an overlap. It has a second
// Request, which says `resumed`, and then an Exit; or else a Withdraw.
struct Request {
    static constexpr std::string_view tag = "request";
    Subject subject;
    RequesterPtr client;
    std::optional<Reclaim> reclaim;
    std::optional<std::uint64_t> seal;  // Seal::id, if its client can withdraw it

    static void fields(auto& self, auto& field) {
        Park::fields(self, field);
        field("reclaim", self.reclaim);
        field("seal", self.seal);
    }
};

struct Enter {
    static constexpr std::string_view tag = "enter";
    Subject subject;
    Token token{};
    Duration waited{};
    std::optional<std::vector<Incarnation>> passed_over;  // who had not replied
    std::optional<bool> retained;                         // rule 8: it asked nobody
    std::optional<std::uint8_t> slot;                     // of a semaphore
    std::optional<std::uint64_t> seal;                    // as in its Request

    static void fields(auto& self, auto& field) {
        Subject::fields(self.subject, field);
        field("token", self.token);
        field("waited_us", self.waited);
        field("passed_over", self.passed_over);
        field("retained", self.retained);
        field("slot", self.slot);
        field("seal", self.seal);
    }
};

enum class Reason : std::uint8_t {
    released,
    client_gone,
    client_silent,
    busy,
    timeout,
    unavailable,
    lease_lost,
    stopping,
    stored,   // the request has made a durable hold, which goes on
    expired,  // of a durable hold
};
constexpr auto names(Reason /*unused*/) {
    return name_list("released", "client_gone", "client_silent", "busy", "timeout", "unavailable",
                     "lease_lost", "stopping", "stored", "expired");
}

struct Exit {
    static constexpr std::string_view tag = "exit";
    Subject subject;
    Token token{};
    Duration held{};
    Reason reason{};
    std::optional<Breaker> broken;  // who broke the hold, whatever `reason` then ended it
    std::optional<bool> unused;     // its client never acted on the grant
    std::optional<JobOutcome> outcome;
    std::optional<std::string> owner;  // of the durable hold that it has `stored`

    static void fields(auto& self, auto& field) {
        Subject::fields(self.subject, field);
        field("token", self.token);
        field("held_us", self.held);
        field("reason", self.reason);
        field("broken", self.broken);
        field("unused", self.unused);
        field("outcome", self.outcome);
        field("owner", self.owner);
    }
};

// This member's copy of a lock's register has a new value. Every member publishes its own, and the highest
// ballot is the latest. A new incarnation repeats those that have holds.
struct Stored {
    static constexpr std::string_view tag = "stored";
    std::string lock;
    Ballot ballot;
    std::vector<DurableHold> holds;

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("ballot", self.ballot);
        field("holds", self.holds);
    }
};

// This node has had a majority remove a durable hold. If it crashes just then, only Stored tells of that.
struct Freed {
    static constexpr std::string_view tag = "freed";
    std::string lock;
    std::shared_ptr<const DurableHold> hold;  // never null; by value it would make every event larger
    Reason reason{};  // released, expired, or client_gone if its caller hung up before the answer

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("hold", self.hold);
        field("reason", self.reason);
    }
};

// A request ended without entering.
struct Withdraw {
    static constexpr std::string_view tag = "withdraw";
    Subject subject;
    Reason reason{};

    static void fields(auto& self, auto& field) {
        Subject::fields(self.subject, field);
        field("reason", self.reason);
    }
};

// Rule 40: this node no longer waits for the requests with this seal, since their client has withdrawn them.
// That ends their sections, although their own node may be dead, or may not know.
struct SetAside {
    static constexpr std::string_view tag = "aside";
    Incarnation peer;  // that has them
    std::uint64_t seal{};
    Token token{};  // the client never used a higher one

    static void fields(auto& self, auto& field) {
        field("peer", self.peer);
        field("seal", self.seal);
        field("token", self.token);
    }
};

// A client that has moved to this node had released a hold at its old one, which may not have heard.
struct Released {
    static constexpr std::string_view tag = "released";
    std::string lock;
    Mode mode{};
    Token token{};
    Incarnation grantor;
    RequesterPtr client;
    Duration held{};
    std::optional<JobOutcome> outcome;

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("mode", self.mode);
        field("token", self.token);
        field("grantor", self.grantor);
        field("client", self.client);
        field("held_us", self.held);
        field("outcome", self.outcome);
    }
};

// An incarnation's first event.
struct Start {
    static constexpr std::string_view tag = "start";
    std::optional<Incarnation> after;  // the one that expired in the same process

    static void fields(auto& self, auto& field) { field("after", self.after); }
};

// The event's vector lists the view that it joined with.
struct Join {
    static constexpr std::string_view tag = "join";
    static void fields(auto& /*self*/, auto& /*field*/) {}
};

// The first event whose vector has `peer`.
struct Add {
    static constexpr std::string_view tag = "add";
    Incarnation peer;

    static void fields(auto& self, auto& field) { field("peer", self.peer); }
};

// The last event whose vector has `peer`.
struct Drop {
    static constexpr std::string_view tag = "drop";
    Incarnation peer;
    bool bye{};  // otherwise a majority found it silent

    static void fields(auto& self, auto& field) {
        field("peer", self.peer);
        field("bye", self.bye);
    }
};

// An incarnation's last event, unless it crashed: its lease ran out, or it stopped cleanly.
struct LeaseExpired {
    static constexpr std::string_view tag = "lapse";
    static void fields(auto& /*self*/, auto& /*field*/) {}
};
struct Bye {
    static constexpr std::string_view tag = "bye";
    static void fields(auto& /*self*/, auto& /*field*/) {}
};

// The process ends on purpose, and leaves its holds to be reclaimed. To its peers that is the same as a
// crash.
struct HandOver {
    static constexpr std::string_view tag = "handover";
    static void fields(auto& /*self*/, auto& /*field*/) {}
};

// One message, at either end. Sender, receiver and `number` pair a Send with its Receive.
struct Passage {
    Incarnation peer;
    std::uint64_t number{};
    std::string kind;  // REQUEST, HELLO, ADVANCE, ...
    LamportTime timestamp{};
    std::optional<std::string> lock;
    std::optional<LamportTime> stamp;  // of the request that it is about
    std::optional<std::string> eventcount;
    std::optional<std::uint64_t> call;  // the asker's number for it, which the answer repeats
    std::optional<std::int64_t> value;  // that is awaited, or told
    std::optional<LamportTime> at;      // of the checkpoint that it is about

    static void fields(auto& self, auto& field) {
        field("peer", self.peer);
        field("number", self.number);
        field("kind", self.kind);
        field("timestamp", self.timestamp);
        field("lock", self.lock);
        field("stamp", self.stamp);
        field("eventcount", self.eventcount);
        field("call", self.call);
        field("value", self.value);
        field("at", self.at);
    }
};

// Send, Receive and Decide are published only while the node is tracing.
struct Send : Passage {
    static constexpr std::string_view tag = "send";
};
struct Receive : Passage {
    static constexpr std::string_view tag = "receive";
};

// How an algorithm treated a request, and why.
struct Decide {
    static constexpr std::string_view tag = "decide";
    std::string lock;
    Stamp stamp;
    bool deferred{};
    std::string why;

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("stamp", self.stamp);
        field("deferred", self.deferred);
        field("why", self.why);
    }
};

// At the eventcount's owner.
struct Advance {
    static constexpr std::string_view tag = "advance";
    std::string eventcount;
    std::int64_t value{};

    static void fields(auto& self, auto& field) {
        field("eventcount", self.eventcount);
        field("value", self.value);
    }
};

// At the node whose client awaits. An Awaited with the same `call` ends it.
struct Await {
    static constexpr std::string_view tag = "await";
    std::uint64_t call{};
    std::string eventcount;
    std::int64_t value{};

    static void fields(auto& self, auto& field) {
        field("call", self.call);
        Advance::fields(self, field);
    }
};
struct Awaited {
    static constexpr std::string_view tag = "awaited";
    std::uint64_t call{};
    std::string eventcount;
    std::optional<std::int64_t> value;  // none if it gave up

    static void fields(auto& self, auto& field) { Await::fields(self, field); }
};

// The node took its state for the checkpoint at `at`, which is also the event's Lamport time. An announcement
// that is abandoned may leave one too.
struct Checkpoint {
    static constexpr std::string_view tag = "checkpoint";
    LamportTime at{};

    static void fields(auto& self, auto& field) { field("at", self.at); }
};

// A message set the physical clock forward by enough to notice.
struct ClockJump {
    static constexpr std::string_view tag = "clock";
    Duration jump{};
    Member following{};

    static void fields(auto& self, auto& field) {
        field("jump_us", self.jump);
        field("following", self.following);
    }
};

using What = std::variant<Request, Enter, Exit, Withdraw, Park, Start, Join, Add, Drop, LeaseExpired, Bye,
                          Send, Receive, Decide, Advance, Await, Awaited, Checkpoint, ClockJump, Stored,
                          Freed, HandOver, SetAside, Released>;

}  // namespace event

struct Event {
    Incarnation by;
    std::uint64_t seq{};  // equals vector.at(by)
    LamportTime lamport{};
    VectorClock vector;
    WallTime time;  // the node's synchronised physical clock
    event::What what;

    static void fields(auto& self, auto& field) {
        field("event", self.what);
        field("incarnation", self.by);
        field("seq", self.seq);
        field("lamport", self.lamport);
        field("vector", self.vector);
        field("time_us", self.time);
    }
};
using EventPtr = std::shared_ptr<const Event>;  // never null

// For limits on memory and messages: a durable hold takes as much room as a whole event.
inline std::size_t weight_of(const Event& event) {
    const auto* stored = std::get_if<event::Stored>(&event.what);
    return stored != nullptr ? 1 + stored->holds.size() : 1;
}

// The end of the first events that together reach `most`.
template <class Iterator>
Iterator after_weight(Iterator first, Iterator end, std::size_t most) {
    for (std::size_t weight = 0; first != end && weight < most; ++first) weight += weight_of(**first);
    return first;
}

}  // namespace raa
