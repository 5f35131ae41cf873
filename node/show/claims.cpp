#include "node/show/claims.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {

bool client_lists_differ(const call::Status& status) {
    std::set<std::string_view> fingerprints;
    for (const MemberView& member : status.members) {
        if (member.clients) fingerprints.insert(member.clients->fingerprint);
    }
    return fingerprints.size() > 1;
}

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
    const std::string_view shared = claim.mode == Mode::shared && !client.remarks.limit ? " shared" : "";
    const std::string age = approximately(claim.age);
    std::string text;
    if (claim.kept) {
        text = fmt::format("kept{} for {} more by --at-least of {}@{} ({}, ended)", shared,
                           approximately(*claim.kept), client.user, client.host, client.command);
    } else if (claim.durable) {
        text = fmt::format("{}{} for {} by the owner '{}' ({}@{})", claim.token ? "held" : "awaited", shared,
                           age, claim.durable->owner, client.user, client.host);
    } else if (claim.leftovers) {
        text = fmt::format("held{} for {}, now only by leftover processes of {}@{} ({}, ended)", shared, age,
                           client.user, client.host, client.command);
    } else {
        text = fmt::format("{}{} for {} by {} ({})", claim.token ? "held" : "awaited", shared, age,
                           client.process(), client.command);
    }
    if (!claim.durable || !claim.token) {
        text += " on " + name_of_member(names, claim.member);
    } else {
        text += claim.durable->left ? fmt::format(", {} left", approximately(*claim.durable->left))
                                    : ", until released";
    }
    const Remarks& remarks = client.remarks;
    if (remarks.limit && remarks.slot) text += fmt::format(", slot {} of {}", *remarks.slot, *remarks.limit);
    if (remarks.limit && !remarks.slot) text += fmt::format(", as one of {}", *remarks.limit);
    if (remarks.label) text += fmt::format(", label '{}'", *remarks.label);
    if (claim.token) text += fmt::format(", token {}", raw(*claim.token));
    if (claim.stopping) text += "; told to stop by raa break";
    for (const Stamp& request : claim.blocked_by.value_or(std::vector<Stamp>{})) {
        text += fmt::format("; behind the request t={} of {}, which is silent", raw(request.time),
                            name_of_member(names, request.by.member));
    }
    return printable(text) +
           (claim.durable && claim.durable->broken ? "; " + tell(*claim.durable->broken) : "");
}

std::set<unsigned> limits_on(const std::vector<Claim>& claims, const std::string& lock) {
    std::set<unsigned> limits;
    for (const Claim& claim : std::ranges::equal_range(claims, lock, {}, &Claim::lock)) {
        if (claim.client->remarks.limit) limits.insert(*claim.client->remarks.limit);
    }
    return limits;
}

void print_claims(const std::vector<Claim>& claims, const Names& names) {
    if (claims.empty()) fmt::print("no lock is in use\n");
    for (const std::string* lock = nullptr; const Claim& claim : claims) {
        if (lock == nullptr || *lock != claim.lock) {
            const std::set<unsigned> limits = limits_on(claims, claim.lock);
            fmt::print("lock {}{}\n", quote(claim.lock),
                       limits.size() < 2
                           ? ""
                           : fmt::format(": its callers disagree on the limit ({}), so up to {} may hold it",
                                         fmt::join(limits, ", "), *limits.rbegin()));
        }
        lock = &claim.lock;
        fmt::print("  {}\n", describe(claim, names));
    }
}

void print_eventcounts(const std::vector<EventcountValue>& eventcounts) {
    for (const EventcountValue& one : eventcounts)
        fmt::print("eventcount {} is at {}\n", quote(one.name), one.value);
}

}  // namespace raa
