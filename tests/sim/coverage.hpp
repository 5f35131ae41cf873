// How often a run reached each rare path, as seen from outside the nodes.
#pragma once

#include "common/types.hpp"

namespace raa::sim {

enum class Path : std::uint8_t {
    entry,
    shared_entry,
    reentry,
    refused_try,
    timeout,
    stale_grant,
    silent_client,
    outlived_node,
    expiry,
    expiry_while_holding,
    drop_by_silence,
    drop_by_bye,
    added_again,
    relay,
    failed_write,
    clock_past_32_bits,
    cancel,
    inquire,
    relinquish,
    holding,
    hello_with_holds,
    advance,
    await,
    lost_value,
    checkpoint,
    checkpoint_overtaken,
    skew_measured,
    lost_events,
    slew,
    drain,
    slot,
    locks_together,
    broken_hold,
    grace,
    record_written,
    record_found,
    disk_lost,
    state_file_lost,
    new_group,
    old_member_left_running,
    first_group_again,
    // Where the members can change.
    member_added,
    live_member_removed,
    dead_member_removed,
    change_undone,
    change_interrupted,
    proposer_died,
    proposer_outbid,
    vote_found,
    forgetful_promise,
    eventcounts_moved,
    removed_member_refused,
    removed_host_reused,
    // Under Ricart-Agrawala alone.
    passed_over,
    entry_before_joining,
    reclaim,
    reclaim_elsewhere,
    reclaim_abandoned,
    waiter_asked_again,
    promised_grant,
    promised_reclaim,
    holder_failed_over,
    set_aside,
    release_told_elsewhere,
    withdrawn_grant,
    at_least,
    durable_hold,
    durable_slot,
    durable_renewed,
    durable_found_again,
    durable_released,
    durable_expired,
    durable_broken,
    durable_cleaned_up,
    durable_kept_through_lost_disk,
    durable_over_http,
    marked_reply,
    round_refused,
    register_erased,
};
constexpr auto names(Path /*unused*/) {
    return name_list(
        "entry", "shared entry", "re-entry by retention", "try refused", "time-out",
        "grant given back unused", "silent client's hold expired", "holder outlived its node",
        "lease expired", "lease expired under a holder", "drop by silence", "drop by BYE",
        "dead incarnation added again", "segment relayed", "disk write failed", "clock past 2^32", "CANCEL",
        "INQUIRE", "RELINQUISH", "HOLDING", "HELLO with holds", "advance", "await", "lost value reported",
        "checkpoint verified", "checkpoint's time overtaken", "skew measured", "events lost in a crash",
        "clock slewed", "node drained", "slot of a semaphore", "two locks together", "hold broken",
        "hold broken with a grace", "record written", "record found", "started with its disk lost",
        "state file removed under a node", "new group served its clients", "old member left running",
        "first group formed again", "member added", "live member removed", "dead member removed",
        "change undone", "change interrupted", "proposer died", "proposer outbid", "earlier vote found",
        "forgetful promise", "eventcounts moved", "removed member refused", "removed host added again",
        "silent peer passed over", "entry before joining", "hold reclaimed",
        "hold reclaimed at another member", "reclaim abandoned", "waiter asked again after an expiry",
        "grant with a silent minority, in time", "hold kept through a restart, as promised",
        "holder left its node", "withdrawn request set aside", "release told to another node",
        "withdrawn request was granted", "hold kept by --at-least", "durable hold", "durable slot",
        "durable hold renewed", "owner found its hold again", "durable hold released", "durable hold expired",
        "durable hold broken", "hold removed after a hang-up", "durable hold renewed after a disk was lost",
        "hold got over HTTP", "REPLY with a mark", "ballot refused", "empty register erased");
}

struct Coverage {
    std::array<std::uint64_t, names(Path{}).size()> counts{};

    void reach(Path path) { ++counts.at(raw(path)); }
    [[nodiscard]] std::uint64_t operator[](Path path) const { return counts.at(raw(path)); }
};

}  // namespace raa::sim
