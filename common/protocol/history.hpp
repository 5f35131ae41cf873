// What a member remembers of its clients' holds, and how `raa history` asks for it, a page at a time.
#pragma once

#include "common/protocol/event.hpp"

namespace raa {

// One hold, as one node knew it at `time`. A hold may have several records: of its beginning and its end, and
// again wherever it was reclaimed. The latest tells how it stands. A durable hold has one whose reason is
// `stored` at its grantor, and one of its end at whichever node removed it.
struct HoldRecord {
    std::string lock;
    Mode mode{};
    Token token{};
    Incarnation grantor;  // with the lock and the token, this names the hold
    RequesterPtr client;
    WallTime time;
    Duration held{};                      // until `time`
    std::optional<Duration> waited;       // unknown to a node that reclaimed it
    std::optional<event::Reason> reason;  // once it has ended
    std::optional<Breaker> broken;
    std::optional<bool> reclaimed;
    std::optional<bool> holding;  // in a page, never on disk: it goes on
    std::optional<bool> unused;
    std::optional<JobOutcome> outcome;
    std::optional<std::string> owner;  // of a durable hold

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("mode", self.mode);
        field("token", self.token);
        field("grantor", self.grantor);
        field("client", self.client);
        field("time_us", self.time);
        field("held_us", self.held);
        field("waited_us", self.waited);
        field("reason", self.reason);
        field("unused", self.unused);
        field("broken", self.broken);
        field("reclaimed", self.reclaimed);
        field("holding", self.holding);
        field("outcome", self.outcome);
        field("owner", self.owner);
    }
};

// Where a page ended. Only the member that gave it out can read it. The numbers are the `time` and the `id`
// of a row, under the names that the protocol has always had for them.
struct HistoryCursor {
    std::uint64_t file{};
    std::uint64_t offset{};

    static void fields(auto& self, auto& field) {
        field("file", self.file);
        field("offset", self.offset);
    }
};

struct HistoryFilter {
    std::optional<std::string> lock;
    std::optional<WallTime> since;
    std::optional<HistoryCursor> from;
    Prefixes prefixes;  // set by the node, so it is not among the fields that a client sends

    static void fields(auto& self, auto& field) {
        field("lock", self.lock);
        field("since_us", self.since);
        field("from", self.from);
    }
};

struct HistoryPage {
    std::vector<HoldRecord> records;
    std::optional<HistoryCursor> next;  // none after the last page
    std::optional<std::string> gap;     // why records are missing, to follow the member's name
    // Holds that ended earlier may be missing. The latest that any of a member's pages gives is the one that
    // counts.
    std::optional<WallTime> complete_from;
    std::optional<WallTime> commands_complete_from;  // the same, for only the holds that have Remarks::job

    void may_lack_before(WallTime time, bool commands_too = true) {
        complete_from = std::max(complete_from.value_or(time), time);
        if (commands_too) commands_complete_from = std::max(commands_complete_from.value_or(time), time);
    }

    static void fields(auto& self, auto& field) {
        field("records", self.records);
        field("next", self.next);
        field("gap", self.gap);
        field("complete_from_us", self.complete_from);
        field("commands_complete_from_us", self.commands_complete_from);
    }
};

}  // namespace raa
