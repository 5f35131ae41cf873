#include "node/core/status/collector.hpp"

#include "node/core/base/claims.hpp"

namespace raa {
namespace {

constexpr Duration patience = std::chrono::milliseconds{500};

// Keeps the holders where it can, as they are what people look for.
void trim(StatusReport& report) {
    if (report.claims.size() <= limits::status_claims) return;
    sort_claims(report.claims);
    std::ranges::stable_partition(report.claims, [](const Claim& claim) { return claim.token.has_value(); });
    report.omitted += report.claims.size() - limits::status_claims;
    report.claims.resize(limits::status_claims);
}

}  // namespace

StatusReport StatusCollector::own_report(const std::optional<std::string>& lock) const {
    StatusReport report{.claims = locks_.claims(lock)};
    trim(report);
    return report;
}

void StatusCollector::inspect(ClientId client, const call::Inspect& call) {
    if (open_.size() >= limits::open_status_calls) {
        return io_.reply(client, call::Failed{call.id, call::Error::limit,
                                              "too many status calls are under way on this node; try again"});
    }
    Open open{{client, call.id}, next_number_++, io_.now.steady + patience, {}, {}, own_report(call.lock)};
    if (group_.started()) {
        for (const Incarnation peer : group_.view().peers()) {
            if (peer.member != group_.self().member) open.unanswered.insert(peer.member);
        }
    }
    for (const Member member : open.unanswered) {
        if (!group_.detector().in_touch(member)) continue;
        open.awaited.insert(member);
        group_.mailer().mail(member, StatusQuery{open.number, call.lock});
    }
    open.awaited.empty() ? answer(open) : open_.push_back(std::move(open));
}

void StatusCollector::receive(Member from, const StatusQuery& query) {
    StatusReport report = own_report(query.lock);
    report.number = query.number;
    group_.mailer().mail(from, std::move(report));
}

void StatusCollector::receive(Member from, const StatusReport& report) {
    const auto open = std::ranges::find(open_, report.number, &Open::number);
    if (open == open_.end() || open->awaited.erase(from) == 0) return;
    open->unanswered.erase(from);
    for (const Claim& claim : report.claims) open->gathered.claims.emplace_back(claim).member = from;
    open->gathered.omitted += report.omitted;
    trim(open->gathered);
    if (!open->awaited.empty()) return;
    answer(*open);
    open_.erase(open);
}

void StatusCollector::answer(Open& open) {
    call::Status status = own_status_();
    status.id = open.caller.id;
    status.unanswered.assign(open.unanswered.begin(), open.unanswered.end());
    status.claims = std::move(open.gathered.claims);
    status.omitted = open.gathered.omitted;
    sort_claims(status.claims);
    io_.reply(open.caller.client, std::move(status));
}

void StatusCollector::step() {
    for (; next_step() <= io_.now.steady; open_.pop_front()) answer(open_.front());
}

Instant StatusCollector::next_step() const {
    return open_.empty() ? never : open_.front().due;
}

}  // namespace raa
