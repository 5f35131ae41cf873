#include "node/cli/claims.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa::cli {

Names names_in(const call::Status& status) {
    Names names;
    for (const MemberView& member : status.members) names.push_back(member.name);
    return names;
}

std::string name_of_member(const Names& names, Member member) {
    return raw(member) < names.size() ? names[raw(member)] : fmt::format("member {}", raw(member));
}

std::string describe(const Claim& claim, const Names& names) {
    const Requester& client = *claim.client;
    const std::string_view shared = claim.mode == Mode::shared ? " shared" : "";
    std::string text =
        claim.kept
            ? fmt::format("kept{} for {} more by --at-least of {}@{} ({}, ended)", shared,
                          approximately(*claim.kept), client.user, client.host, client.command)
            : fmt::format("{}{} for {} by {}@{} pid {} ({})", claim.token ? "held" : "awaited", shared,
                          approximately(claim.age), client.user, client.host, client.pid, client.command);
    text += " on " + name_of_member(names, claim.member);
    if (claim.token) text += fmt::format(", token {}", raw(*claim.token));
    for (const Stamp& request : claim.blocked_by.value_or(std::vector<Stamp>{})) {
        text += fmt::format("; behind the request t={} of {}, which is silent", raw(request.time),
                            name_of_member(names, request.by.member));
    }
    return printable(text);
}

void print_claims(const std::vector<Claim>& claims, const Names& names) {
    if (claims.empty()) fmt::print("no lock is in use\n");
    for (const std::string* lock = nullptr; const Claim& claim : claims) {
        if (lock == nullptr || *lock != claim.lock) fmt::print("lock {}\n", quote(claim.lock));
        lock = &claim.lock;
        fmt::print("  {}\n", describe(claim, names));
    }
}

void print_eventcounts(const std::vector<EventcountValue>& eventcounts) {
    for (const EventcountValue& one : eventcounts)
        fmt::print("eventcount {} is at {}\n", quote(one.name), one.value);
}

}  // namespace raa::cli
