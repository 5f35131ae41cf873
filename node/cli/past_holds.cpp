#include "node/cli/past_holds.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/text/date.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa::cli {
namespace {

// A node that finds a silent client's hold over may do so after another has reclaimed it, so a record of the
// reclaim outranks those from before it, whatever their times.
auto recency(const HoldRecord& record) {
    return std::tuple{record.reclaimed.has_value(), record.time, record.reason.has_value()};
}

bool cut_off(const HoldRecord& record) {
    return !record.reason && !record.holding;
}

std::string_view reason_of(const HoldRecord& record) {
    if (record.broken) return "broken";
    if (record.unused) return "unused";
    if (record.reason) return name_of(*record.reason);
    return record.holding ? "held" : "node_gone";
}

std::string ending_of(const HoldRecord& record) {
    if (const std::optional<Breaker>& by = record.broken)
        return fmt::format("broken by {}@{}{}{}", by->user, by->host, by->reason.empty() ? "" : ": ",
                           by->reason);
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
    default:
        return std::string{name_of(*record.reason)};
    }
}

}  // namespace

void PastHolds::add(HoldRecord record, const std::string& node) {
    const WallTime began = record.time - record.held;
    const auto [found, first] = holds_.try_emplace({record.token, record.grantor, record.lock});
    PastHold& hold = found->second;
    if (first || began < hold.began) hold.began = began;
    if (record.waited) hold.waited = record.waited;
    if (record.reclaimed) hold.reclaimed = true;
    if (!first && recency(record) < recency(hold.latest)) return;
    hold.latest = std::move(record);
    hold.node = node;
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
    std::string text = fmt::format("{}@{} pid {} ({}) on {}, token {}", client.user, client.host, client.pid,
                                   client.command, hold.node, raw(record.token));
    if (client.remarks.slot) {
        text += fmt::format(", slot {}", *client.remarks.slot);
    } else if (record.mode == Mode::shared) {
        text += ", shared";
    }
    if (client.remarks.label) text += fmt::format(", label {}", *client.remarks.label);
    if (hold.waited) text += ", waited " + approximately(*hold.waited);
    if (!cut_off(record)) text += ", held " + approximately(record.held);
    if (hold.reclaimed) text += client.remote ? " across a change of node" : " across a restart";
    return fmt::format("{}  {}  {}; {}", local_date(hold.began), printable(record.lock), printable(text),
                       printable(ending_of(record)));
}

std::string json_of(const PastHold& hold, std::optional<WallTime> complete_from) {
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
    if (!cut_off(record)) line["held_us"] = record.held.count();
    if (hold.reclaimed) line["reclaimed"] = true;
    if (client.remote) line["remote"] = true;
    if (client.remarks.label) line["label"] = *client.remarks.label;
    if (client.remarks.limit) line["limit"] = *client.remarks.limit;
    if (client.remarks.slot) line["slot"] = *client.remarks.slot;
    if (const std::optional<Breaker>& by = record.broken)
        line["broken"] = {{"user", by->user}, {"host", by->host}, {"reason", by->reason}};
    if (complete_from) {
        line["complete_from"] = utc_date(*complete_from);
        line["complete_from_us"] = complete_from->time_since_epoch().count();
    }
    return line.dump(-1, ' ', true);  // ASCII only, so that no name can steer a terminal
}

}  // namespace raa::cli
