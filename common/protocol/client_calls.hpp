// What a client sends to its node. It numbers its calls with `id`, and never reuses one on a connection.
#pragma once

#include "common/protocol/history.hpp"

namespace raa::call {

inline constexpr std::uint32_t protocol_version = 1;

// Who may make a call. Each role includes those before it.
enum class Role : std::uint8_t {
    watch,        // any client, and any key
    lock,         // any local client, and a key with the role lock or admin
    local_user,   // any local client, and no key
    local_owner,  // root, and the node's own user
};

// Each call declares these, and the node enforces them before any service sees the call.
struct Rules {
    Role role;
    std::string_view does;  // completes "no client's key may ..." and "an ephemeral group cannot ..."
    bool needs_state{};     // an ephemeral group refuses it
    bool needs_marks{};     // so does any algorithm but Ricart-Agrawala

    // Limits on the open calls of one kind on a node. Requests for locks have theirs in common/limits.hpp.
    std::string_view kind;  // in the plural
    std::size_t most_open{};
    std::size_t most_per_key = most_open / 2;  // so that one key leaves room for the other clients
    bool one_for_every_client{};               // even past `most_open`

    [[nodiscard]] std::string why_not_ephemeral() const {
        return "this group is ephemeral, so it cannot " + std::string{does} +
               "; start every member as `raa serve` without --ephemeral, or with --state-dir";
    }
};

// Each call also declares every lock, job and eventcount that it names, and the node checks those against the
// prefixes of the caller's key. The empty name is nobody's, so any key may give it.
using Names = std::vector<std::string>;

inline Names names_of_hold(const std::string& lock, const Remarks& remarks,
                           const std::optional<Names>& slots_of = {}) {
    Names names{lock, remarks.given_as.value_or("")};
    if (slots_of) names.insert(names.end(), slots_of->begin(), slots_of->end());
    return names;
}

// The first message. A client need not wait for the Welcome.
struct Hello {
    static constexpr std::string_view tag = "hello";
    std::uint32_t version = protocol_version;
    std::optional<std::string> command;  // shown by `raa status`
    std::optional<std::uint32_t> pid;    // shown in place of the connecting process's
    std::optional<bool> reclaims;        // it wants tickets, and reclaims its holds when their node has gone
    std::optional<bool> deadlocks;       // it wants a Progress for an Acquire that is part of one
    std::optional<Duration> lease;       // for its holds, if that is shorter than the group's

    static void fields(auto& self, auto& field) {
        field("version", self.version);
        field("command", self.command);
        field("pid", self.pid);
        field("reclaims", self.reclaims);
        field("deadlocks", self.deadlocks);
        field("lease_us", self.lease);
    }
};

// Answered by Granted or Failed.
struct Acquire {
    static constexpr std::string_view tag = "acquire";
    std::uint64_t id{};
    std::string lock;
    Mode mode{};
    std::optional<Duration> wait;      // none: as long as it takes; 0: a try
    std::optional<Duration> at_least;  // from the grant; a Release or the client's end does not shorten it
    // Random, and the same when the call is repeated. It then replaces an `at_least` whose grant was lost.
    std::optional<std::uint64_t> caller;
    Remarks remarks;  // with a `limit` and no `slot`, the hold comes with a slot
    // The semaphores in which it takes that slot, if not just in `lock`. Its client holds the others shared.
    std::optional<std::vector<std::string>> slots_of;
    // It fails, and does not wait, on a drained node: its client has other locks that it should give back.
    std::optional<bool> yields;
    std::optional<std::string> secret;  // with which a Withdraw can end it
    std::optional<Names> others;  // that its client needs too, so that one denial comes before any grant

    [[nodiscard]] Rules rules() const {
        const bool stored = at_least > Duration::zero();
        return {.role = Role::lock,
                .does = "keep a lock for --at-least",
                .needs_state = stored,
                .needs_marks = stored};
    }
    [[nodiscard]] Names names() const {
        Names all = names_of_hold(lock, remarks, slots_of);
        if (others) all.insert(all.end(), others->begin(), others->end());
        return all;
    }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("lock", self.lock);
        field("mode", self.mode);
        field("wait_us", self.wait);
        field("yields", self.yields);
        field("others", self.others);
        field("at_least_us", self.at_least);
        field("caller", self.caller);
        field("slots_of", self.slots_of);
        field("secret", self.secret);
        Remarks::fields(self.remarks, field);
    }
};

// Takes over a hold that another node, or this one before its restart, has granted. Answered by Granted, with
// the same token and a new ticket, or by Failed. Only to a node whose Welcome says `reclaims`.
struct Reclaim {
    static constexpr std::string_view tag = "reclaim";
    std::uint64_t id{};
    std::string lock;
    Mode mode{};
    Ticket ticket;
    Duration wait{};                   // until the hold's old deadline
    std::optional<Duration> held;      // so far; shown by `raa status`
    std::optional<Duration> at_least;  // what is left of it
    Remarks remarks;                   // with the slot, if it has one
    std::optional<std::vector<std::string>> slots_of;
    std::optional<std::vector<Ticket>> slot_tickets;
    std::optional<std::string> secret;  // as in Acquire

    static constexpr Rules rules() { return {.role = Role::lock}; }
    [[nodiscard]] Names names() const { return names_of_hold(lock, remarks, slots_of); }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("lock", self.lock);
        field("mode", self.mode);
        field("ticket", self.ticket);
        field("wait_us", self.wait);
        field("held_us", self.held);
        field("slots_of", self.slots_of);
        field("slot_tickets", self.slot_tickets);
        field("at_least_us", self.at_least);
        field("secret", self.secret);
        Remarks::fields(self.remarks, field);
    }
};

// Ends a hold, or gives up an open call. It has no answer, though the call's own may already be on its way.
struct Release {
    static constexpr std::string_view tag = "release";
    std::uint64_t id{};
    std::optional<bool> unused;         // the grant was never acted on, so `at_least` does not apply
    std::optional<JobOutcome> outcome;  // for the history

    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("unused", self.unused);
        field("outcome", self.outcome);
    }
};

// A hold whose Release the node may not have read. It is only for the history.
struct Released {
    std::string lock;
    Ticket ticket;
    Duration held{};
    Remarks remarks;
    std::optional<JobOutcome> outcome;

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("ticket", self.ticket);
        field("held_us", self.held);
        field("outcome", self.outcome);
        Remarks::fields(self.remarks, field);
    }
};

// Rule 39: the client will never again rely on a request that had this secret, at whichever node. Answered by
// Value once a majority has heard, or by Failed.
struct Withdraw {
    static constexpr std::string_view tag = "withdraw";
    std::uint64_t id{};
    std::string secret;
    Token token{};  // the highest that those requests were granted, or 0
    std::optional<std::vector<Released>> released;
    std::optional<Duration> wait;  // only a Session uses it

    static constexpr std::size_t most_released = limits::locks_together;
    static constexpr Rules rules() {
        return {.role = Role::lock, .kind = "withdrawals", .most_open = limits::remote_clients};
    }
    [[nodiscard]] Names names() const {
        Names all;
        for (const Released& hold : released.value_or(std::vector<Released>{})) all.push_back(hold.lock);
        return all;
    }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("secret", self.secret);
        field("token", self.token);
        field("released", self.released);
    }
};

enum class DurableOperation : std::uint8_t { acquire, renew, release };
constexpr auto names(DurableOperation /*unused*/) {
    return name_list("acquire", "renew", "release");
}

// Takes, renews or releases a durable hold. Answered by Stored, by Failed, or by Value: 1 if it has released
// the hold, and 0 if the hold is gone. To renew or release needs the token (rule 37). With only an owner,
// the call changes nothing, and Stored gives the token.
struct Durable {
    static constexpr std::string_view tag = "durable";
    std::uint64_t id{};
    DurableOperation operation{};
    std::string lock;
    std::optional<std::string> owner;  // to acquire, it is required, so that the call can be repeated
    std::optional<Token> token;
    std::optional<Duration> wait;  // as in Acquire
    // To acquire.
    std::optional<Mode> mode;     // exclusive, unless it says otherwise
    std::optional<Duration> ttl;  // none: it never expires
    Remarks remarks;

    static constexpr Duration usual_wait = std::chrono::seconds{30};  // to renew or release
    static constexpr Duration longest_ttl = std::chrono::days{3650};
    static constexpr Rules rules() {
        return {.role = Role::lock,
                .does = "keep a durable hold",
                .needs_state = true,
                .needs_marks = true,
                .kind = "calls on durable holds",
                .most_open = 4'096};
    }
    [[nodiscard]] Names names() const { return names_of_hold(lock, remarks); }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("operation", self.operation);
        field("lock", self.lock);
        field("owner", self.owner);
        field("token", self.token);
        field("wait_us", self.wait);
        field("mode", self.mode);
        field("ttl_us", self.ttl);
        Remarks::fields(self.remarks, field);
    }
};

// Answered at once by Renewed. Holds that are not renewed end at their deadline.
struct Renew {
    static constexpr std::string_view tag = "renew";
    std::uint64_t id{};
    std::optional<std::vector<std::uint64_t>> resumed;  // the Reclaims whose grants the client has just taken
    std::optional<bool> leftovers;  // for `raa status`: only what its command left running keeps its holds

    static constexpr Rules rules() { return {.role = Role::watch}; }
    static Names names() { return {}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("resumed", self.resumed);
        field("leftovers", self.leftovers);
    }
};

// The node is to grant nothing new, or to grant again. Answered by Value, with the number of its holds, or by
// Failed.
struct Drain {
    static constexpr std::string_view tag = "drain";
    std::uint64_t id{};
    bool undo{};

    static constexpr Rules rules() { return {.role = Role::local_owner, .does = "drain a node"}; }
    static Names names() { return {}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("undo", self.undo);
    }
};

// Answered by Status.
struct Inspect {
    static constexpr std::string_view tag = "inspect";
    std::uint64_t id{};
    std::optional<std::string> lock;  // only this one
    std::optional<bool> watch;        // only its holders, and again at each change until a Release

    static constexpr Rules rules() {
        return {.role = Role::watch,
                .kind = "status calls",
                .most_open = 256,
                .most_per_key = SIZE_MAX,
                .one_for_every_client = true};
    }
    [[nodiscard]] Names names() const { return {lock.value_or("")}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("lock", self.lock);
        field("watch", self.watch);
    }
};

// The node serves an Inspect that has `watch` as this call.
struct Watch {
    std::uint64_t id{};
    std::string lock;

    static constexpr Rules rules() {
        return {.role = Role::watch,
                .kind = "watches",
                .most_open = limits::clients,
                .most_per_key = limits::watched_locks / 2};
    }
    [[nodiscard]] Names names() const { return {lock}; }
};

// One page of one member's history, answered by Holds or Failed.
struct History {
    static constexpr std::string_view tag = "history";
    std::uint64_t id{};
    Address member;
    HistoryFilter filter;

    static constexpr Rules rules() {
        return {.role = Role::watch, .kind = "history calls", .most_open = 128};
    }
    [[nodiscard]] Names names() const { return {filter.lock.value_or("")}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("member", self.member);
        HistoryFilter::fields(self.filter, field);
    }
};

enum class Operation : std::uint8_t { advance, read, await };
constexpr auto names(Operation /*unused*/) {
    return name_list("advance", "read", "await");
}

// An operation on an eventcount, answered by Value or Failed.
struct Count {
    static constexpr std::string_view tag = "count";
    std::uint64_t id{};
    Operation operation{};
    std::string name;
    std::optional<std::int64_t> value;  // for await
    std::optional<AdvanceId> advance;   // for advance
    std::optional<Duration> wait;       // none: as long as it takes; 0: the owner's first answer
    std::optional<bool> retry;          // the advance has been sent before

    static constexpr Rules rules() {
        return {.role = Role::lock,
                .kind = "calls on eventcounts",
                .most_open = limits::requests_per_node,
                .most_per_key = limits::requests_per_key};
    }
    [[nodiscard]] Names names() const { return {name}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("operation", self.operation);
        field("name", self.name);
        field("value", self.value);
        field("advance", self.advance);
        field("retry", self.retry);
        field("wait_us", self.wait);
    }
};

// Answered by Value, with the logical time, or by Failed.
struct Checkpoint {
    static constexpr std::string_view tag = "checkpoint";
    std::uint64_t id{};
    std::optional<LamportTime> at;

    static constexpr Rules rules() {
        return {.role = Role::local_user,
                .does = "take a checkpoint",
                .needs_state = true,
                .kind = "checkpoints",
                .most_open = 16};
    }
    static Names names() { return {}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("at", self.at);
    }
};

// Adds a member, removes one, or with both replaces one. Answered by any number of Progress, and then by
// Value, with the number of members, or by Failed.
struct Change {
    static constexpr std::string_view tag = "change";
    std::uint64_t id{};
    std::optional<Address> add;
    std::optional<Address> remove;
    std::optional<Duration> wait;  // none: as long as it takes, but two minutes for the new node to call
    std::optional<bool> force;     // remove a silent member although its eventcounts are lost with it

    static constexpr Rules rules() {
        return {.role = Role::local_owner,
                .does = "change the members",
                .needs_state = true,
                .kind = "changes of members",
                .most_open = 16};
    }
    static Names names() { return {}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("add", self.add);
        field("remove", self.remove);
        field("force", self.force);
        field("wait_us", self.wait);
    }
};

// Ends the holds of a lock that have this token, on any member. Answered by Value, which is 0 if no member
// knew of one, or by Failed.
struct Break {
    static constexpr std::string_view tag = "break";
    std::uint64_t id{};
    std::string lock;
    Token token{};
    std::optional<std::string> reason;
    std::optional<bool> force;      // a durable hold ends at once, and not at its TTL
    std::optional<Duration> grace;  // an ordinary hold is asked to stop, and is renewed for this much longer

    static constexpr Rules rules() { return {.role = Role::lock, .kind = "breaks", .most_open = 256}; }
    [[nodiscard]] Names names() const { return {lock}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("lock", self.lock);
        field("token", self.token);
        field("reason", self.reason);
        field("force", self.force);
        field("grace_us", self.grace);
    }
};

// Looks for a record, or writes it. Answered by Value, which is 1 once a majority has it and 0 if it has not
// been written, or by Failed.
struct Record {
    static constexpr std::string_view tag = "record";
    std::uint64_t id{};
    raa::Record record;
    bool write{};
    std::optional<Duration> wait;
    std::optional<Period> period;  // with the record's `run`: look for a run in this period, whatever its key
    std::optional<bool>
        starts;                 // unless it is found done, the job is about to run, and `raa jobs` shows that
    std::optional<bool> force;  // it is not found done, even if it is
    // The job has run. Without `write`, the call only tells `raa jobs` how it ended.
    std::optional<JobOutcome> outcome;
    std::optional<Duration> took;

    static constexpr Rules rules() {
        return {.role = Role::lock,
                .does = "remember that a job has run",
                .needs_state = true,
                .kind = "calls on records",
                .most_open = 1'024};
    }
    [[nodiscard]] Names names() const { return {record.name}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        raa::Record::fields(self.record, field);
        field("write", self.write);
        field("period", self.period);
        field("starts", self.starts);
        field("force", self.force);
        field("outcome", self.outcome);
        field("took_us", self.took);
        field("wait_us", self.wait);
    }
};

// Removes a job's records, or those of one key or period. Answered by Value, with their number, or by Failed.
struct Forget {
    static constexpr std::string_view tag = "forget";
    std::uint64_t id{};
    std::string name;
    std::optional<std::string> key;

    static constexpr Rules rules() { return Record::rules(); }
    [[nodiscard]] Names names() const { return {name}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("name", self.name);
        field("key", self.key);
    }
};

// Answered by JobList or Failed.
struct Jobs {
    static constexpr std::string_view tag = "jobs";
    std::uint64_t id{};
    std::optional<std::string> name;   // only this one
    std::optional<std::string> after;  // only those whose names sort after this

    static constexpr Rules rules() {
        return {.role = Role::watch,
                .does = "remember that a job has run",
                .needs_state = true,
                .kind = "lists of jobs",
                .most_open = 16};
    }
    [[nodiscard]] Names names() const { return {name.value_or("")}; }
    static void fields(auto& self, auto& field) {
        field("id", self.id);
        field("name", self.name);
        field("after", self.after);
    }
};

// The calls that a client's Session can be asked to make. It sends the other requests by itself.
using Question = std::variant<Acquire, Renew, Inspect, Count, Checkpoint, Drain, Change, Break, Record,
                              History, Durable, Forget, Jobs, Withdraw>;
using Request = EitherOf<std::variant<Release, Hello, Reclaim>, Question>;

}  // namespace raa::call
