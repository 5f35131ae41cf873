// What a link delivers, exactly once and in order. Add fields, kinds and verbs only at the ends of their
// lists: docs/design/formats.md says why.
#pragma once

#include <string_view>
#include <tuple>
#include <variant>

#include "common/clock/vector.hpp"
#include "common/protocol/registers.hpp"

// Nodes send each other a struct by position, so one that only they exchange lists its fields with this, as
// with msgpack's MSGPACK_DEFINE. A struct that clients, monitors or files also have names them in `fields`.
// `field_names` lets a test compare the order with docs/design/node-messages.txt.
#define RAA_FIELDS_IN_ORDER(...)      \
    auto fields_in_order() {          \
        return std::tie(__VA_ARGS__); \
    }                                 \
    auto fields_in_order() const {    \
        return std::tie(__VA_ARGS__); \
    }                                 \
    static constexpr std::string_view field_names = #__VA_ARGS__

namespace raa {

// Rule 39: the hash of a client's secret. Whoever shows that secret withdraws the requests with this seal.
struct Seal {
    std::uint64_t high{};
    std::uint64_t low{};

    [[nodiscard]] std::uint64_t id() const { return high >> 11U; }  // for events; exact in a double
    static Seal first_with_id(std::uint64_t id) { return {id << 11U}; }
    auto operator<=>(const Seal&) const = default;
    static void fields(auto& self, auto& field) {
        field("high", self.high);
        field("low", self.low);
    }
};

struct LockRequest {
    std::string lock;
    Stamp stamp;
    Mode mode{};
    bool trying{};                  // refuse it rather than make it wait
    std::optional<Stamp> reclaims;  // the request that first granted the hold which this one takes over
    std::optional<bool> durable;    // rule 33: it may add a hold to the lock's register
    std::optional<Seal> seal;

    [[nodiscard]] Stamp hold() const { return reclaims.value_or(stamp); }

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("stamp", self.stamp);
        field("mode", self.mode);
        field("try", self.trying);
        field("reclaims", self.reclaims);
        field("durable", self.durable);
        field("seal", self.seal);
    }
};

// Rule 17: shows a member that a client was granted a hold. Only that client is given it.
struct Ticket {
    Stamp hold;   // the request that first granted it
    Stamp claim;  // the one that granted it last, whose owner issued the ticket
    Token token{};
    std::uint64_t mac{};  // of these, the lock and the mode, under the issuer's key

    static void fields(auto& self, auto& field) {
        field("hold", self.hold);
        field("claim", self.claim);
        field("token", self.token);
        field("mac", self.mac);
    }
};

enum class Verb : std::uint8_t {
    request,
    reply,
    busy,
    cancel,
    release,
    vote,
    inquire,
    relinquish,
    holding,
    finished,
    reclaim
};
constexpr auto names(Verb /*unused*/) {
    return name_list("REQUEST", "REPLY", "BUSY", "CANCEL", "RELEASE", "VOTE", "INQUIRE", "RELINQUISH",
                     "HOLDING", "FINISHED", "RECLAIM");
}

// Every message of every algorithm names the request that it is about.
struct LockMessage {
    static constexpr std::string_view tag = "LOCK";
    Verb verb{};
    LockRequest about;
    // Rule 13, in a REPLY: for each other owner, the latest conflicting request that the sender has noted.
    std::optional<std::vector<Stamp>> noted;
    bool vouches{};  // the sender has joined, so `noted` is complete
    // Rule 17: a RECLAIM shows its ticket, and a REPLY says whether the sender found it good.
    std::optional<Ticket> ticket;
    bool honours{};
    bool marked{};  // rule 34, in a REPLY

    RAA_FIELDS_IN_ORDER(verb, about, noted, vouches, ticket, honours, marked);
};

enum class SlotVerb : std::uint8_t { waits, takes, leaves };
constexpr auto names(SlotVerb /*unused*/) {
    return name_list("SLOT_WANTED", "SLOT_TAKEN", "SLOT_LEFT");
}

// Rule 38: how one of the sender's callers of a semaphore stands now.
struct SlotMessage {
    static constexpr std::string_view tag = "SLOT";
    SlotVerb verb{};
    LamportTime request{};                // the time of the caller's stamp
    std::vector<std::string> semaphores;  // it needs the same slot in each
    std::uint8_t limit{};
    std::uint8_t slot{};  // 0 while it waits

    RAA_FIELDS_IN_ORDER(verb, request, semaphores, limit, slot);
};

// An eventcount that has been advanced, and the founder to whose share it belongs.
struct Ownership {
    std::string name;
    std::optional<Member> owner;  // none if the owner is no longer a member

    RAA_FIELDS_IN_ORDER(name, owner);
};

// A link's first message.
struct PeerHello {
    static constexpr std::string_view tag = "HELLO";
    std::vector<LockRequest> holds;  // the sender's open requests, as rules 10 and 11 ask
    std::vector<Ownership> ownership;
    std::string ticket_key;                     // rule 17: the sender signs its tickets with this
    std::optional<std::uint8_t> hellos_needed;  // `ownership` may have gaps until the sender has had so many

    RAA_FIELDS_IN_ORDER(holds, ownership, ticket_key, hellos_needed);
};

// A caller has one advance open at a time, numbers them upwards, and repeats the number on a retry.
struct AdvanceId {
    std::uint64_t caller{};  // random
    std::uint64_t number{};
    std::optional<WallTime> began;  // by the caller's clock, and the same in each retry

    bool operator==(const AdvanceId&) const = default;
    static void fields(auto& self, auto& field) {
        field("caller", self.caller);
        field("number", self.number);
        field("began_us", self.began);
    }
};

// A caller's latest advance and its result, so that a retry counts once.
struct Receipt {
    AdvanceId id;
    std::int64_t value{};

    bool operator==(const Receipt&) const = default;
    static void fields(auto& self, auto& field) {
        AdvanceId::fields(self.id, field);
        field("value", self.value);
    }
};

enum class CountVerb : std::uint8_t {
    advance,
    read,
    await,
    forget,
    value,
    lost,
    full,
    ownership,
    noted,
    unsure,
    elsewhere
};
constexpr auto names(CountVerb /*unused*/) {
    return name_list("ADVANCE", "READ", "AWAIT", "FORGET", "VALUE", "LOST", "FULL", "DEED", "NOTED", "UNSURE",
                     "ELSEWHERE");
}

constexpr bool is_answer(CountVerb verb) {
    return verb == CountVerb::value || verb == CountVerb::lost || verb == CountVerb::full ||
           verb == CountVerb::unsure || verb == CountVerb::elsewhere;
}

struct CountMessage {
    static constexpr std::string_view tag = "COUNT";
    CountVerb verb{};
    std::string name;
    std::uint64_t call{};  // the asker's sequence number, which the answer repeats
    std::int64_t value{};
    std::optional<AdvanceId> advance;
    std::optional<bool> retry;    // the advance has been sent before, and may have counted
    std::optional<Member> share;  // in ELSEWHERE: what the sender's ownership record says

    RAA_FIELDS_IN_ORDER(verb, name, call, value, advance, retry, share);
};

enum class CutVerb : std::uint8_t {
    announce,
    agreed,
    passed,
    take,
    taken,
    write,
    written,
    unwritten,
    abandon
};
constexpr auto names(CutVerb /*unused*/) {
    return name_list("ANNOUNCE", "AGREED", "PASSED", "TAKE", "TAKEN", "WRITE", "WRITTEN", "UNWRITTEN",
                     "ABANDON");
}

constexpr bool is_answer(CutVerb verb) {
    return verb != CutVerb::announce && verb != CutVerb::take && verb != CutVerb::write &&
           verb != CutVerb::abandon;
}

// About the checkpoint at logical time `at`.
struct CutMessage {
    static constexpr std::string_view tag = "CUT";
    CutVerb verb{};
    LamportTime at{};

    RAA_FIELDS_IN_ORDER(verb, at);
};

// The eventcounts of a member that is leaving, for its heir.
struct Bequest {
    Member from{};
    Epoch epoch{};  // of the list that named the heir
    std::vector<EventcountValue> values;
    std::vector<Receipt> receipts;
    std::optional<WallTime> receipts_forgotten;  // as in StoredState

    static void fields(auto& self, auto& field) {
        field("from", self.from);
        field("epoch", self.epoch);
        field("values", self.values);
        field("receipts", self.receipts);
        field("receipts_forgotten_us", self.receipts_forgotten);
    }
};

enum class HandoverVerb : std::uint8_t { table, bequeath, inherited };
constexpr auto names(HandoverVerb /*unused*/) {
    return name_list("DEEDS", "BEQUEATH", "INHERITED");
}

// Carries eventcounts through a change of members.
struct HandoverMessage {
    static constexpr std::string_view tag = "HANDOVER";
    HandoverVerb verb{};
    Epoch epoch{};
    std::vector<Ownership> ownership;  // in DEEDS
    std::optional<Bequest> bequest;    // in BEQUEATH

    RAA_FIELDS_IN_ORDER(verb, epoch, ownership, bequest);
};

enum class ChangeVerb : std::uint8_t { adopted, settled, drained };
constexpr auto names(ChangeVerb /*unused*/) {
    return name_list("ADOPTED", "SETTLED", "DRAINED");
}

// Rules 23 and 27: how far the sender has come under the list of `epoch`.
struct ChangeMessage {
    static constexpr std::string_view tag = "CHANGE";
    ChangeVerb verb{};
    Epoch epoch{};

    RAA_FIELDS_IN_ORDER(verb, epoch);
};

enum class PaxosVerb : std::uint8_t { prepare, promise, accept, accepted, reject, chosen };
constexpr auto names(PaxosVerb /*unused*/) {
    return name_list("PREPARE", "PROMISE", "ACCEPT", "ACCEPTED", "REJECT", "CHOSEN");
}

// Rule 25: about the list that is to follow that of `epoch`.
struct PaxosMessage {
    static constexpr std::string_view tag = "PAXOS";
    PaxosVerb verb{};
    Epoch epoch{};
    Ballot ballot;                     // in a REJECT, the higher one that was promised
    std::optional<Proposal> proposal;  // in a PROMISE, the acceptor's latest vote
    bool forgetful{};                  // rule 26

    RAA_FIELDS_IN_ORDER(verb, epoch, ballot, proposal, forgetful);
};

// Stands for a message whose kind or verb is of a later release. It takes its number on the link, and is
// ignored.
struct UnknownMessage {
    static constexpr std::string_view tag = "UNKNOWN";

    RAA_FIELDS_IN_ORDER();
};

using Payload = std::variant<UnknownMessage, LockMessage, PeerHello, CountMessage, CutMessage, ChangeMessage,
                             PaxosMessage, HandoverMessage, SlotMessage>;

struct Message {
    LamportTime timestamp{};
    Token counter{};
    VectorClock vector;
    Payload payload;

    RAA_FIELDS_IN_ORDER(timestamp, counter, vector, payload);
};

}  // namespace raa
