#include "node/core/services/status/census.hpp"

#include "node/core/base/claims.hpp"
#include "node/core/locks/stored_holds.hpp"
#include "node/core/services/status/descriptions.hpp"

namespace raa {
namespace {

constexpr Duration census_patience = std::chrono::milliseconds{500};  // beside two round trips

// Cuts the claims down to the limit, and returns how many it has cut. It keeps the holders where it can, as
// they are what people look for.
std::uint64_t trim(std::vector<Claim>& claims) {
    // A durable claim may be twice as long as another.
    const bool long_ones =
        std::ranges::any_of(claims, [](const Claim& it) { return it.durable.has_value(); });
    const std::size_t most = limits::status_claims / (long_ones ? 2 : 1);
    if (claims.size() <= most) return 0;
    const auto end = claims.begin() + static_cast<std::ptrdiff_t>(most);
    std::ranges::nth_element(claims, end, {}, [](const Claim& claim) {
        return std::tuple{!claim.token, std::string_view{claim.lock}, !claim.stamp, claim.stamp,
                          claim.member};
    });
    const std::uint64_t excess = claims.size() - most;
    claims.erase(end, claims.end());
    return excess;
}

// A remote client that has moved still has a claim at its old node, until that claim's deadline. This keeps
// only the newest, so that one holder is not listed twice.
void drop_superseded(std::vector<Claim>& sorted) {
    std::set<std::tuple<std::string, Token, std::string, std::string, std::uint32_t>> holds;
    const auto superseded = [&](const Claim& claim) {
        return claim.token && claim.client->remote &&
               !holds
                    .emplace(claim.lock, *claim.token, claim.client->user, claim.client->host,
                             claim.client->pid)
                    .second;
    };
    sorted.erase(sorted.begin(), std::remove_if(sorted.rbegin(), sorted.rend(), superseded).base());
}

// Clients are shown no removed members, so they know a member by its place among the rest.
void renumber(call::Status& status, const Members& members) {
    const auto removed = [&](Member id) { return !members.contains(id); };
    const auto renumber_all = [&](std::vector<Member>& ids) {
        std::erase_if(ids, removed);
        for (Member& id : ids) id = members.place(id);
    };
    std::erase_if(status.members, std::mem_fn(&MemberView::removed));
    renumber_all(status.unanswered);
    renumber_all(status.passed_over);
    status.self = members.place(*status.self);
    std::erase_if(status.claims, [&](const Claim& claim) { return removed(claim.member); });
    for (Claim& claim : status.claims) {
        claim.member = members.place(claim.member);
        if (!claim.blocked_by) continue;
        std::erase_if(*claim.blocked_by, [&](const Stamp& stamp) { return removed(stamp.by.member); });
        for (Stamp& stamp : *claim.blocked_by) stamp.by.member = members.place(stamp.by.member);
    }
}

}  // namespace

StatusReport own_claims(const Locks& locks, const StatusQuery& query) {
    StatusReport report{.claims = locks.claims(query.lock)};
    keep_covered(report.claims, &Claim::lock, query.prefixes);
    report.omitted = trim(report.claims);
    return report;
}

void add_durable_claims(const Core& core, const std::optional<std::string>& lock,
                        std::vector<Claim>& claims) {
    std::set<std::pair<std::string, std::optional<Token>>> running;
    std::vector<Claim> durable =
        durable_claims(core.registers.replica, core.group, core.journal.time(), lock);
    if (durable.empty()) return;
    for (const Claim& claim : claims) running.emplace(claim.lock, claim.token);
    // While its job runs, an --at-least is part of the job's own hold.
    std::erase_if(durable, [&](const Claim& claim) {
        return claim.kept && running.contains({claim.lock, claim.token});
    });
    std::ranges::move(durable, std::back_inserter(claims));
}

void take_census(Core& core, const StatusQuery& query, std::function<void(Census)> done) {
    StatusReport own = own_claims(core.locks, query);
    const auto census = std::make_shared<Census>(Census{std::move(own.claims), own.omitted});
    Survey<StatusReport> survey{.deadline_for_absent = core.io.now.steady};
    Duration round_trip{};
    for (const Incarnation peer : core.group.view().peers()) {
        if (peer.member == core.group.self().member || survey.whom.contains(peer.member)) continue;
        survey.whom.insert(peer.member);
        census->unanswered.push_back(peer.member);
        round_trip = std::max(round_trip, core.group.detector().round_trip(peer.member));
    }
    survey.deadline = core.io.now.steady + census_patience + 2 * round_trip;
    survey.on_answer = [census](Member from, const StatusReport& report) {
        std::erase(census->unanswered, from);
        census->lacks.emplace(from, report.lack);
        for (const Claim& claim : report.claims) census->claims.emplace_back(claim).member = from;
        census->omitted += report.omitted + trim(census->claims);
        return true;
    };
    // The durable holds come from this member's copy. The sweep is sent first, and so is usually answered
    // first.
    core.registers.sweeps.request(Sweeps::When::at_once);
    survey.on_end = [&core, query, census, done = std::move(done)] {
        add_durable_claims(core, query.lock, census->claims);
        keep_covered(census->claims, &Claim::lock, query.prefixes);
        census->omitted += trim(census->claims);
        sort_claims(census->claims);
        drop_superseded(census->claims);
        done(std::move(*census));
    };
    core.surveys.begin(query, std::move(survey));
}

call::Status status_with(const Core& core, const Census& census) {
    call::Status status = local_status(core);
    status.unanswered = census.unanswered;
    status.claims = census.claims;
    status.omitted = census.omitted;
    if (core.group.members().list().changed()) renumber(status, core.group.members());
    return status;
}

}  // namespace raa
