#include "node/core/services/status/collector.hpp"

#include "node/core/base/claims.hpp"

namespace raa {
namespace {

constexpr Duration patience = std::chrono::milliseconds{500};  // beside two round trips

constexpr ClientId own_node{};  // no connection has this id

// Keeps the holders where it can, as they are what people look for.
void trim(StatusReport& report) {
    if (report.claims.size() <= limits::status_claims) return;
    const auto end = report.claims.begin() + limits::status_claims;
    std::ranges::nth_element(report.claims, end, {}, [](const Claim& claim) {
        return std::tuple{!claim.token, std::string_view{claim.lock}, !claim.stamp, claim.stamp,
                          claim.member};
    });
    report.omitted += report.claims.size() - limits::status_claims;
    report.claims.erase(end, report.claims.end());
}

// A remote client's claim stays at the node that it has left until its deadline. It is one holder all the
// same.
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
    if (status.passed_over) renumber_all(*status.passed_over);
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

StatusReport StatusCollector::own_report(const Filter& filter) const {
    StatusReport report{.claims = locks_.claims(filter)};
    trim(report);
    return report;
}

void StatusCollector::inspect(ClientId client, const call::Inspect& call) {
    std::size_t& open = open_calls_[client];
    if (open > 0 && all_open_calls_ >= limits::open_status_calls) {
        return io_.reply(client, call::Failed{call.id, call::Error::limit,
                                              "too many status calls are under way on this node; try again"});
    }
    ++open;
    ++all_open_calls_;
    ++topics_[call.lock].calls;
    tasks_.push(client, {call.id, call.lock, surveys_begun_});
}

void StatusCollector::survey(std::function<void(const std::vector<Claim>&)> done) {
    surveyed_ = std::move(done);
    inspect(own_node, {});
}

void StatusCollector::client_gone(ClientId client) {
    if (const auto open = open_calls_.extract(client)) all_open_calls_ -= open.mapped();
}

void StatusCollector::receive(Member from, const StatusQuery& query) {
    if (tasks_.size_of(from) < limits::open_status_calls) tasks_.push(from, {query.number, query.lock});
}

void StatusCollector::step() {
    while (const std::optional<std::uint64_t> serial = timers_.pop(io_.now.steady)) end_survey(*serial);
    for (bool rested = pacer_.rested(io_.now.steady); rested && !tasks_.empty();) {
        std::pair<Source, Task> next = tasks_.pop();
        rested = !std::visit([&](auto source) { return serve(source, std::move(next.second)); }, next.first);
        if (!rested) pacer_.begin_work(io_.now.steady);
    }
}

Instant StatusCollector::next_step() const {
    return std::min(timers_.next(), pacer_.next_turn(!tasks_.empty()));
}

bool StatusCollector::serve(Member member, const Task& task) {
    StatusReport report = own_report(task.filter);
    report.number = task.id;
    report.lack = restart_check_.own_lack();
    group_.mailer().mail(member, std::move(report));
    return true;
}

bool StatusCollector::serve(ClientId client, Task task) {
    const auto found = topics_.find(task.filter);
    Topic& topic = found->second;
    const auto open = open_calls_.find(client);
    const bool wanted = open != open_calls_.end();
    if (wanted && (!topic.latest || topic.latest->serial <= task.surveys_before)) {
        topic.parked.emplace_back(client, std::move(task));
        if (topic.running) return false;
        begin_survey(found);
        return true;
    }
    if (wanted) {
        answer({client, task.id}, *topic.latest);
        --open->second;
        --all_open_calls_;
    }
    if (--topic.calls == 0) topics_.erase(found);  // a running survey has a call parked
    return wanted;
}

void StatusCollector::begin_survey(Topics::iterator topic) {
    const Filter& filter = topic->first;
    Survey& survey = topic->second.running.emplace(Survey{++surveys_begun_, {}, {}, own_report(filter), {}});
    running_.emplace(survey.serial, topic);
    if (group_.started()) {
        for (const Incarnation peer : group_.view().peers()) {
            if (peer.member != group_.self().member) survey.unanswered.insert(peer.member);
        }
    }
    Duration round_trip{};
    for (const Member member : survey.unanswered) {
        if (!group_.detector().in_touch(member)) continue;
        survey.awaited.insert(member);
        round_trip = std::max(round_trip, group_.detector().round_trip(member));
        group_.mailer().mail(member, StatusQuery{seed_ + survey.serial, filter});
    }
    if (survey.awaited.empty()) return end_survey(survey.serial);
    timers_.set(survey.serial, io_.now.steady + patience + 2 * round_trip);
}

void StatusCollector::receive(Member from, const StatusReport& report) {
    const auto topic = running_.find(report.number - seed_);
    if (topic == running_.end()) return;
    Survey& survey = *topic->second->second.running;
    if (survey.awaited.erase(from) == 0) return;
    survey.unanswered.erase(from);
    survey.lacks.emplace(from, report.lack);
    for (const Claim& claim : report.claims) survey.gathered.claims.emplace_back(claim).member = from;
    survey.gathered.omitted += report.omitted;
    trim(survey.gathered);
    if (survey.awaited.empty()) end_survey(survey.serial);
}

void StatusCollector::end_survey(std::uint64_t serial) {
    Topic& topic = running_.extract(serial).mapped()->second;
    timers_.cancel(serial);
    topic.latest = std::exchange(topic.running, std::nullopt);
    sort_claims(topic.latest->gathered.claims);
    drop_superseded(topic.latest->gathered.claims);
    for (auto& [client, task] : std::exchange(topic.parked, {})) tasks_.push(client, std::move(task));
}

void StatusCollector::answer(Caller caller, const Survey& survey) {
    if (caller.client == own_node) return surveyed_(survey.gathered.claims);
    call::Status status = status_of(survey.gathered.claims, survey.gathered.omitted,
                                    {survey.unanswered.begin(), survey.unanswered.end()});
    status.id = caller.id;
    status.restart_obstacles = restart_check_.obstacles(survey.lacks);
    io_.reply(caller.client, std::move(status));
}

call::Status StatusCollector::status_of(std::vector<Claim> claims, std::uint64_t omitted,
                                        std::vector<Member> unanswered) const {
    call::Status status = own_status_();
    status.unanswered = std::move(unanswered);
    status.claims = std::move(claims);
    status.omitted = omitted;
    if (group_.members().list().changed()) renumber(status, group_.members());
    return status;
}

}  // namespace raa
