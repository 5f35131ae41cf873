#include "node/cli/past_holds.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/text/date.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/show/claims.hpp"

namespace raa::cli {
namespace {

bool is_stored(const HoldRecord& record) {
    return record.reason == event::Reason::stored && !record.holding;
}

bool is_freed(const HoldRecord& record) {
    return record.owner && record.reason && record.reason != event::Reason::stored;
}

// A node that finds a silent client's hold over may do so after another has reclaimed it, so a record of the
// reclaim outranks those from before it, whatever their times. So does the end of a durable hold. A client
// may tell two nodes of its release, and then the one that heard first knows best when that was.
auto recency(const HoldRecord& record) {
    const bool released = record.reason == event::Reason::released && !record.owner;
    const Duration time = record.time.time_since_epoch();
    return std::tuple{is_freed(record), released, !released && record.reclaimed, released ? -time : time,
                      record.reason.has_value()};
}

bool length_unknown(const HoldRecord& record) {
    return is_stored(record) || (!record.reason && !record.holding);
}

std::string_view reason_of(const HoldRecord& record) {
    if (record.holding) return "held";
    if (record.broken) return "broken";
    if (record.unused) return "unused";
    if (is_stored(record)) return "unknown";
    return record.reason ? name_of(*record.reason) : "node_gone";
}

std::string words_for(const Breaker& by) {
    return fmt::format("broken by {}@{}{}{}", by.user, by.host, by.reason.empty() ? "" : ": ", by.reason);
}

std::string words_for(const DurableClaim& claim) {
    return (claim.left ? "still held, " + approximately(*claim.left) + " left"
                       : "still held, never expires") +
           (claim.broken ? ", " + words_for(*claim.broken) : "");
}

std::string words_for(const JobOutcome& outcome) {
    return fmt::format("{}, exit code {}", outcome.end == JobEnd::max_hold ? ", ended by --max-hold" : "",
                       outcome.exit_code);
}

std::string ending_of(const HoldRecord& record) {
    if (record.broken) return words_for(*record.broken);
    if (record.unused) return "given back, and nothing ran";
    if (!record.reason) return record.holding ? "still held" : "its node went down";
    switch (*record.reason) {
    case event::Reason::client_gone:
        return "its client went away";
    case event::Reason::client_silent:
        return "its client stopped renewing";
    case event::Reason::lease_lost:
        return "its node lost its lease";
    case event::Reason::stopping:
        return "its node stopped";
    case event::Reason::stored:
        return "no longer held, and its end is not on record";
    default:
        return std::string{name_of(*record.reason)};
    }
}

}  // namespace

void PastHolds::add(HoldRecord record, const std::string& node) {
    const WallTime began = record.time - record.held;
    const auto [found, first] = holds_.try_emplace({record.token, record.lock, record.grantor});
    PastHold& hold = found->second;
    if (first || began < hold.began) hold.began = began;
    if (record.waited) hold.waited = record.waited;
    if (record.reclaimed) hold.reclaimed = true;
    const bool latest = first || recency(record) >= recency(hold.latest);
    if (first || is_stored(record) || (latest && !is_freed(record))) hold.node = node;
    if (latest) hold.latest = std::move(record);
}

void PastHolds::add_durable_holders(const call::Status& status) {
    const Names names = names_in(status);
    for (const Claim& claim : status.claims) {
        if (!claim.durable || !claim.token) continue;
        // A claim does not name its grantor, and shared holds may have the same token.
        const auto candidates =
            std::ranges::subrange{holds_.lower_bound({*claim.token, claim.lock, {}}),
                                  holds_.lower_bound({*claim.token, claim.lock + '\0', {}})};
        auto found = std::ranges::find_if(candidates, [&](const auto& entry) {
            const HoldRecord& record = entry.second.latest;
            return record.owner ? record.owner == claim.durable->owner : !record.reason;
        });
        if (found == candidates.end()) {
            const PastHold unrecorded{{claim.lock, claim.mode, *claim.token, {}, claim.client},
                                      name_of_member(names, claim.member),
                                      status.time - claim.age};
            found = holds_.try_emplace({*claim.token, claim.lock, {claim.member}}, unrecorded).first;
        }
        PastHold& hold = found->second;
        if (is_freed(hold.latest)) continue;  // since the status was taken
        hold.durable = claim.durable;
        hold.latest.owner = claim.durable->owner;
        hold.latest.broken = claim.durable->broken;
        hold.latest.holding = true;
        hold.latest.time = status.time;
    }
}

bool PastHolds::has_unexplained() const {
    return std::ranges::any_of(holds_, [](const auto& entry) { return is_stored(entry.second.latest); });
}

std::vector<PastHold> PastHolds::take() {
    std::vector<PastHold> all;
    all.reserve(holds_.size());
    while (!holds_.empty()) {
        PastHold& hold = all.emplace_back(std::move(holds_.extract(holds_.begin()).mapped()));
        if (hold.latest.holding) hold.latest.held = hold.latest.time - hold.began;
    }
    std::ranges::stable_sort(all, {}, &PastHold::began);
    return all;
}

std::string line_of(const PastHold& hold) {
    const HoldRecord& record = hold.latest;
    const Requester& client = *record.client;
    std::string text = fmt::format("{} ({}) on {}, token {}", client.process(), client.command, hold.node,
                                   raw(record.token));
    if (client.remarks.slot) {
        text += fmt::format(", slot {}", *client.remarks.slot);
    } else if (record.mode == Mode::shared) {
        text += ", shared";
    }
    if (record.owner) text += ", owner " + *record.owner;
    if (client.remarks.label) text += fmt::format(", label {}", *client.remarks.label);
    if (hold.waited) text += ", waited " + approximately(*hold.waited);
    if (!length_unknown(record)) text += ", held " + approximately(record.held);
    if (hold.reclaimed) text += client.remote ? " across a change of node" : " across a restart";
    text += "; " + (hold.durable ? words_for(*hold.durable) : ending_of(record));
    if (record.outcome && !record.unused) text += words_for(*record.outcome);
    return fmt::format("{}  {}  {}", local_date(hold.began), printable(record.lock), printable(text));
}

std::string json_of(const PastHold& hold, std::optional<Completeness> complete_from) {
    const HoldRecord& record = hold.latest;
    const Requester& client = *record.client;
    nlohmann::ordered_json line{
        {"lock", record.lock},           {"token", raw(record.token)},
        {"mode", name_of(record.mode)},  {"node", hold.node},
        {"host", client.host},           {"pid", client.pid},
        {"user", client.user},           {"command", client.command},
        {"began", utc_date(hold.began)}, {"began_us", hold.began.time_since_epoch().count()},
        {"reason", reason_of(record)}};
    if (hold.waited) line["waited_us"] = hold.waited->count();
    if (!length_unknown(record)) line["held_us"] = record.held.count();
    if (record.outcome) line["exit_code"] = record.outcome->exit_code;
    if (record.outcome) line["ended"] = name_of(record.outcome->end);
    if (record.owner) line["owner"] = *record.owner;
    if (hold.durable && hold.durable->left) line["left_us"] = hold.durable->left->count();
    if (hold.reclaimed) line["reclaimed"] = true;
    if (client.remote) line["remote"] = true;
    if (client.remarks.label) line["label"] = *client.remarks.label;
    if (client.remarks.limit) line["limit"] = *client.remarks.limit;
    if (client.remarks.slot) line["slot"] = *client.remarks.slot;
    if (const std::optional<Breaker>& by = record.broken)
        line["broken"] = {{"user", by->user}, {"host", by->host}, {"reason", by->reason}};
    if (complete_from) {
        line["complete_from"] = utc_date(complete_from->all);
        line["complete_from_us"] = complete_from->all.time_since_epoch().count();
        line["commands_complete_from_us"] = complete_from->commands.time_since_epoch().count();
    }
    return line.dump(-1, ' ', true);  // ASCII only, so that no name can steer a terminal
}

}  // namespace raa::cli
