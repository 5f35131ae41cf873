#include "node/cli/json_output.hpp"

#include <nlohmann/json.hpp>

#include "node/cli/claims.hpp"

namespace raa::cli {
namespace {

using Json = nlohmann::ordered_json;

// ASCII only, so that no name can steer a terminal.
std::string text_of(const Json& json) {
    return json.dump(-1, ' ', true);
}

// `claims` are sorted by lock.
Json locks_of(const std::vector<Claim>& claims, const std::vector<MemberView>& members) {
    Json locks = Json::array();
    for (const Claim& claim : claims) {
        if (locks.empty() || locks.back()["name"] != claim.lock) {
            locks.push_back({{"name", claim.lock}, {"holders", Json::array()}, {"waiters", Json::array()}});
        }
        Json entry{{"node", name_of_member(members, claim.member)},
                   {"mode", name_of(claim.mode)},
                   {"host", claim.client->host},
                   {"pid", claim.client->pid},
                   {"user", claim.client->user},
                   {"command", claim.client->command},
                   {"age_us", claim.age.count()}};
        if (claim.stamp) entry["lamport"] = raw(*claim.stamp);
        if (claim.token) entry["token"] = raw(*claim.token);
        locks.back()[claim.token ? "holders" : "waiters"].push_back(std::move(entry));
    }
    return locks;
}

Json eventcounts_of(const std::vector<EventcountValue>& eventcounts) {
    Json all = Json::array();
    for (const EventcountValue& one : eventcounts) all.push_back({{"name", one.name}, {"value", one.value}});
    return all;
}

Json names_of(const std::vector<Member>& some, const std::vector<MemberView>& members) {
    Json all = Json::array();
    for (const Member member : some) all.push_back(name_of_member(members, member));
    return all;
}

}  // namespace

std::string to_json(const call::Status& status) {
    Json members = Json::array();
    for (const MemberView& member : status.members) {
        members.push_back({{"name", member.name},
                           {"address", member.address.text()},
                           {"up", member.up},
                           {"version", member.version}});
    }
    return text_of({{"ready", status.standing == Standing::ready},
                    {"node", status.node},
                    {"standing", name_of(status.standing)},
                    {"summary", status.summary},
                    {"group", status.settings.group},
                    {"nodes", status.settings.size},
                    {"algorithm", name_of(status.settings.algorithm)},
                    {"lease_us", status.settings.lease.count()},
                    {"members", std::move(members)},
                    {"quorum", names_of(status.quorum, status.members)},
                    {"locks", locks_of(status.claims, status.members)},
                    {"omitted", status.omitted},
                    {"unanswered", names_of(status.unanswered, status.members)},
                    {"eventcounts", eventcounts_of(status.eventcounts)},
                    {"lamport", raw(status.lamport)},
                    {"time_us", status.time.time_since_epoch().count()},
                    {"entries", status.entries},
                    {"messages", status.messages},
                    {"remembered", status.remembered}});
}

}  // namespace raa::cli
