// What the services of two members send each other beside their link. Any of it may be lost, repeated or
// late.
#pragma once

#include "common/protocol/history.hpp"

namespace raa {

struct StatusReport {
    static constexpr std::string_view tag = "CLAIMS";
    std::vector<Claim> claims;
    std::uint64_t omitted{};
    std::string lack;  // why the others could not count on the sender in a restart; empty if they could

    RAA_FIELDS_IN_ORDER(claims, omitted, lack);
};

// Asks a member for its part of `raa status`.
struct StatusQuery {
    static constexpr std::string_view tag = "STATUS";
    using Report = StatusReport;
    std::optional<std::string> lock;  // none for all
    Prefixes prefixes;

    auto operator<=>(const StatusQuery&) const = default;
    RAA_FIELDS_IN_ORDER(lock, prefixes);
};

struct HistoryReport {
    static constexpr std::string_view tag = "HOLDS";
    HistoryPage page;

    static void fields(auto& self, auto& field) { HistoryPage::fields(self.page, field); }
};

// Asks a member for a page of its history.
struct HistoryQuery {
    static constexpr std::string_view tag = "HISTORY";
    using Report = HistoryReport;
    HistoryFilter filter;

    static void fields(auto& self, auto& field) {
        HistoryFilter::fields(self.filter, field);
        field("prefixes", self.filter.prefixes);
    }
};

struct RoundReport {
    static constexpr std::string_view tag = "VOTE";
    Register copy;            // without its key; and without its value, in answer to an ACCEPT
    std::uint64_t highest{};  // ballot number that the member has seen
    Token counter{};
    bool refused{};

    RAA_FIELDS_IN_ORDER(copy, highest, counter, refused);
};

enum class RoundVerb : std::uint8_t { read, prepare, accept };
constexpr auto names(RoundVerb /*unused*/) {
    return name_list("READ", "PREPARE", "ACCEPT");
}

// Rules 28 and 29.
struct RoundQuery {
    static constexpr std::string_view tag = "ROUND";
    using Report = RoundReport;
    RoundVerb verb{};
    std::string key;
    Ballot ballot;
    RegisterValue value;
    Token counter{};  // so that the next hold in this register gets a higher token, even if both are shared

    RAA_FIELDS_IN_ORDER(verb, key, ballot, value, counter);
};

// How many changes one process has made to its copy of the registers.
struct ChangeCount {
    std::uint64_t process{};
    std::uint64_t changes{};

    bool operator==(const ChangeCount&) const = default;
    RAA_FIELDS_IN_ORDER(process, changes);
};

struct SweepReport {
    static constexpr std::string_view tag = "COPY";
    std::vector<Register> registers;
    ChangeCount up_to;
    std::uint64_t floor{};  // rule 32
    std::uint64_t complete{};
    bool whole{};                // rule 30
    bool carried_over{};         // rule 31
    bool counts_for_deleting{};  // rule 32
    bool more{};

    RAA_FIELDS_IN_ORDER(registers, up_to, floor, complete, whole, carried_over, counts_for_deleting, more);
};

// Asks for the registers that have changed.
struct SweepQuery {
    static constexpr std::string_view tag = "SWEEP";
    using Report = SweepReport;
    std::vector<ChangeCount> copied;  // so far, by Member
    std::uint64_t floor{};

    RAA_FIELDS_IN_ORDER(copied, floor);
};

enum class BreakOutcome : std::uint8_t { not_held, broken, denied };
constexpr auto names(BreakOutcome /*unused*/) {
    return name_list("not_held", "broken", "denied");
}

struct BreakReport {
    static constexpr std::string_view tag = "BROKEN";
    BreakOutcome outcome{};

    RAA_FIELDS_IN_ORDER(outcome);
};

struct BreakOrder {
    static constexpr std::string_view tag = "BREAK";
    using Report = BreakReport;
    std::string lock;
    Token token{};
    Breaker by;
    bool privileged{};           // so any user's hold may be broken
    std::optional<bool> remote;  // as in a Requester: a key is not the user of the same name
    Prefixes prefixes;           // of the breaker's key
    Duration grace{};

    [[nodiscard]] bool covers(const Requester& holder) const {
        return privileged || (holder.user == by.user && holder.remote == remote);
    }
    RAA_FIELDS_IN_ORDER(lock, token, by, privileged, remote, prefixes, grace);
};

struct WithdrawalReport {
    static constexpr std::string_view tag = "WITHDRAWN";

    RAA_FIELDS_IN_ORDER();
};

// Rule 39.
struct Withdrawal {
    static constexpr std::string_view tag = "WITHDRAW";
    using Report = WithdrawalReport;
    Seal seal;
    Token token{};

    RAA_FIELDS_IN_ORDER(seal, token);
};

// Every kind of query, each of which names the report that answers it.
template <class... Queries>
struct QueryList {
    using Query = std::variant<Queries...>;
    using Report = std::variant<typename Queries::Report...>;
};
using Queries = QueryList<StatusQuery, HistoryQuery, RoundQuery, BreakOrder, SweepQuery, Withdrawal>;

using SurveyId = std::uint64_t;

struct SurveyQuestion {
    static constexpr std::string_view tag = "QUESTION";
    using Query = Queries::Query;
    SurveyId survey{};
    Query query;

    RAA_FIELDS_IN_ORDER(survey, query);
};

struct SurveyAnswer {
    static constexpr std::string_view tag = "ANSWER";
    using Report = Queries::Report;
    SurveyId survey{};
    Report report;

    RAA_FIELDS_IN_ORDER(survey, report);
};

// Asks a member to report its holders of a lock, now and at each change for a while.
struct Subscription {
    static constexpr std::string_view tag = "SUBSCRIBE";
    std::uint64_t number{};  // which the reports repeat
    std::string lock;

    RAA_FIELDS_IN_ORDER(number, lock);
};

struct HolderReport {
    static constexpr std::string_view tag = "HOLDERS";
    std::uint64_t number{};
    Stamp as_of;              // the sender, and when its holders last changed
    std::uint64_t changes{};  // counts those changes, so that a gap shows
    std::vector<Claim> holders;
    std::uint64_t omitted{};

    RAA_FIELDS_IN_ORDER(number, as_of, changes, holders, omitted);
};

// The sender has found a waiter of the receiver in a deadlock, so the receiver should look for itself.
struct DeadlockPrompt {
    static constexpr std::string_view tag = "DEADLOCK";

    RAA_FIELDS_IN_ORDER();
};

}  // namespace raa
