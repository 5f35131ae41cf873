#include "node/show/json_output.hpp"

#include <nlohmann/json.hpp>

#include "common/text/date.hpp"
#include "node/show/claims.hpp"

namespace raa {
namespace {

using Json = nlohmann::ordered_json;

// ASCII only, so that no name can steer a terminal.
std::string text_of(const Json& json) {
    return json.dump(-1, ' ', true);
}

Json json_of(Token token, TokenForm form) {
    return form == TokenForm::text ? Json(std::to_string(raw(token))) : Json(raw(token));
}

Json microseconds_or_null(const std::optional<Duration>& span) {
    return span ? Json(span->count()) : Json(nullptr);
}

// `claims` are sorted by lock.
Json locks_of(const std::vector<Claim>& claims, const Names& names, TokenForm form = TokenForm::number) {
    Json locks = Json::array();
    for (const Claim& claim : claims) {
        if (locks.empty() || locks.back()["name"] != claim.lock) {
            locks.push_back({{"name", claim.lock}, {"holders", Json::array()}, {"waiters", Json::array()}});
            if (const std::set<unsigned> limits = limits_on(claims, claim.lock); !limits.empty()) {
                locks.back()["limit"] = *limits.rbegin();
                locks.back()["limits_differ"] = limits.size() > 1;
            }
        }
        Json entry{{"node", name_of_member(names, claim.member)},
                   {"mode", name_of(claim.mode)},
                   {"host", claim.client->host},
                   {"pid", claim.client->pid},
                   {"user", claim.client->user},
                   {"command", claim.client->command},
                   {"age_us", claim.age.count()}};
        if (claim.client->remote) entry["remote"] = true;
        const Remarks& remarks = claim.client->remarks;
        if (remarks.label) entry["label"] = *remarks.label;
        if (remarks.limit) entry["limit"] = *remarks.limit;
        if (remarks.slot) entry["slot"] = *remarks.slot;
        if (claim.stamp) entry["lamport"] = raw(*claim.stamp);
        if (claim.token) entry["token"] = json_of(*claim.token, form);
        if (claim.kept) entry["kept_us"] = claim.kept->count();
        if (claim.leftovers) entry["leftovers"] = true;
        if (claim.stopping) entry["stopping"] = true;
        if (const std::optional<DurableClaim>& durable = claim.durable) {
            entry["owner"] = durable->owner;
            entry["left_us"] = microseconds_or_null(durable->left);
            if (const std::optional<Breaker>& by = durable->broken)
                entry["broken"] = {{"user", by->user}, {"host", by->host}, {"reason", by->reason}};
        }
        for (const Stamp& request : claim.blocked_by.value_or(std::vector<Stamp>{})) {
            entry["blocked_by"].push_back(
                {{"node", name_of_member(names, request.by.member)}, {"lamport", raw(request.time)}});
        }
        locks.back()[claim.token ? "holders" : "waiters"].push_back(std::move(entry));
    }
    return locks;
}

Json deadlocks_of(const std::vector<Deadlock>& deadlocks, const Names& names) {
    Json all = Json::array();
    for (const Deadlock& deadlock : deadlocks) {
        Json cycle = Json::array();
        for (const auto& [waiter, holds] : deadlock.waits) {
            Json entry{{"lock", waiter.lock}};
            if (holds) entry["holds"] = *holds;
            entry.update(locks_of({waiter}, names)[0]["waiters"][0]);
            cycle.push_back(std::move(entry));
        }
        all.push_back({{"text", tell(deadlock, [&](Member it) { return name_of_member(names, it); })},
                       {"cycle", std::move(cycle)}});
    }
    return all;
}

Json eventcounts_of(const std::vector<EventcountValue>& eventcounts) {
    Json all = Json::array();
    for (const EventcountValue& one : eventcounts) all.push_back({{"name", one.name}, {"value", one.value}});
    return all;
}

Json names_of(const std::vector<Member>& some, const Names& names) {
    Json all = Json::array();
    for (const Member member : some) all.push_back(name_of_member(names, member));
    return all;
}

Json members_of(const call::Status& status) {
    Json members = Json::array();
    for (const MemberView& member : status.members) {
        members.push_back({{"name", member.name},
                           {"address", member.address.text()},
                           {"up", member.up},
                           {"version", member.version},
                           {"role", name_of(member.role.value_or(Role::voter))}});
        if (member.disk_fault) members.back()["disk_fault"] = *member.disk_fault;
        const auto& [secret, also_secret] = member.fingerprints;
        if (secret) members.back()["secret_fingerprint"] = *secret;
        if (also_secret) members.back()["also_secret_fingerprint"] = *also_secret;
        if (member.clients) members.back()["clients_fingerprint"] = member.clients->fingerprint;
        if (member.clients && member.clients->stale) members.back()["clients_stale"] = true;
    }
    return members;
}

Json records_of(const call::Status& status, TokenForm form) {
    Json all = Json::array();
    for (const Record& record : status.records.value_or(std::vector<Record>{}))
        all.push_back({{"name", record.name}, {"key", record.key}, {"token", json_of(record.token, form)}});
    return all;
}

Json applicants_of(const call::Status& status) {
    Json all = Json::array();
    for (const Address& applicant : status.applicants) all.push_back(applicant.text());
    return all;
}

}  // namespace

std::string members_to_json(const call::Status& status) {
    return text_of({{"epoch", raw(status.epoch)},
                    {"members", members_of(status)},
                    {"applicants", applicants_of(status)}});
}

std::string holders_to_json(const std::string& lock, const call::Status& status, TokenForm form) {
    const Names names = names_in(status);
    return text_of({{"lock", lock},
                    {"holders", status.claims.empty() ? Json::array()
                                                      : locks_of(status.claims, names, form)[0]["holders"]},
                    {"omitted", status.omitted},
                    {"unanswered", names_of(status.unanswered, names)},
                    {"skipped", status.skipped.value_or(false)},
                    {"time_us", status.time.time_since_epoch().count()}});
}

std::string to_json(const call::Status& status, const std::vector<Deadlock>& deadlocks, TokenForm form) {
    const Names names = names_in(status);
    Json json({{"ready", grants(status)},
               {"node", status.node},
               {"standing", name_of(status.readiness)},
               {"summary", status.summary},
               {"group", status.settings.group},
               {"nodes", status.settings.size},
               {"algorithm", name_of(status.settings.algorithm)},
               {"lease_us", status.settings.lease.count()},
               {"ephemeral", status.settings.ephemeral.has_value()},
               {"members", members_of(status)},
               {"epoch", raw(status.epoch)},
               {"applicants", applicants_of(status)},
               {"quorum", names_of(status.quorum, names)},
               {"locks", locks_of(status.claims, names, form)},
               {"omitted", status.omitted},
               {"unanswered", names_of(status.unanswered, names)},
               {"eventcounts", eventcounts_of(status.eventcounts)},
               {"once", records_of(status, form)},
               {"lamport", raw(status.lamport)},
               {"time_us", status.time.time_since_epoch().count()},
               {"entries", status.entries},
               {"messages", status.messages},
               {"remembered", status.remembered},
               {"draining", status.draining},
               {"passed_over", names_of(status.passed_over, names)},
               {"reclaims", status.reclaims},
               {"safe_to_restart", status.restart_obstacles && status.restart_obstacles->empty()},
               {"restart_obstacles", status.restart_obstacles.value_or(std::vector<std::string>{})},
               {"clock_ahead_us", status.clock_ahead_us},
               {"clients_differ", client_lists_differ(status)}});
    if (status.prefixes) json["prefixes"] = *status.prefixes;
    // Absent otherwise, so that a search of the output for the word finds only a real one.
    if (!deadlocks.empty()) json["deadlocks"] = deadlocks_of(deadlocks, names);
    return text_of(json);
}

std::string to_json(const GlobalState& global) {
    Json links = Json::array();
    std::uint64_t in_flight = 0;
    for (const GlobalState::InFlight& link : global.in_flight) {
        links.push_back({{"from", name_of_member(global.names, link.from)},
                         {"to", name_of_member(global.names, link.to)},
                         {"in_flight", link.messages}});
        in_flight += link.messages;
    }
    return text_of({{"consistent", global.problems.empty()},
                    {"at", raw(global.at)},
                    {"problems", global.problems},
                    {"members", global.names},
                    {"locks", locks_of(global.claims, global.names)},
                    {"eventcounts", eventcounts_of(global.eventcounts)},
                    {"in_flight", in_flight},
                    {"links", std::move(links)}});
}

std::string to_json(const std::string& lock, const call::Stored& hold) {
    Json line{{"lock", lock},
              {"token", raw(hold.token)},
              {"owner", hold.owner},
              {"ttl_us", microseconds_or_null(hold.ttl)},
              {"valid_for_us", microseconds_or_null(hold.span)}};
    if (hold.slot) line["slot"] = *hold.slot;
    return text_of(line);
}

std::string to_json(const JobHistory& job, bool latest_is_running) {
    Json runs = Json::array();
    for (const JobRun& run : job.runs) {
        const bool running = latest_is_running && &run == &job.runs.back();
        Json entry{{"key", run.key},
                   {"token", raw(run.token)},
                   {"ended", run.outcome ? name_of(run.outcome->end)
                             : running   ? "running"
                                         : "unknown"}};
        if (run.outcome) entry["exit_code"] = run.outcome->exit_code;
        if (run.run) entry["period_us"] = run.run->period_length().count();
        if (run.began)
            entry.update({{"host", run.host},
                          {"began", utc_date(*run.began)},
                          {"began_us", run.began->time_since_epoch().count()}});
        if (run.took) entry["took_us"] = run.took->count();
        runs.push_back(std::move(entry));
    }
    return text_of({{"name", job.name}, {"runs", std::move(runs)}});
}

}  // namespace raa
