#include "node/core/services/watch/watch_service.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa {
namespace {

// Reports come by different paths. Each waits this long for those that happened before it.
constexpr Duration report_overtaking = std::chrono::milliseconds{20};
constexpr Duration first_status_patience = std::chrono::seconds{1};
// Adding up the reports takes time for each holder. A lock that has a crowd of them is summed up less often.
constexpr std::size_t crowd = limits::watched_holders;
constexpr Duration rest_per_holder = std::chrono::microseconds{20};

}  // namespace

void WatchService::on_call(OpenCall call, const call::Watch& asked) {
    if (!is_name(asked.lock))
        return call.fail(call::Error::invalid, "a watch needs a lock's name of 1 to 255 bytes");
    auto topic = std::ranges::find_if(topics_, [&](const auto& it) { return it.second.lock == asked.lock; });
    if (topic == topics_.end()) {
        if (topics_.size() >= limits::watched_locks) {
            return call.fail(
                call::Error::limit,
                fmt::format("{} locks are watched through this node, which is the limit; end some "
                            "watches, or watch through another node",
                            limits::watched_locks));
        }
        topic = topics_.try_emplace(++last_number_).first;
        topic->second.lock = asked.lock;
        topic->second.patient_until = io_.now.steady + first_status_patience;
        timers_.set(topic->first, io_.now.steady);
    }
    delivery_.add(call, topic->first);
    call.if_given_up([this, caller = call.caller(), number = topic->first] {
        if (!delivery_.remove(caller)) return;
        topics_.erase(number);
        timers_.cancel(number);
    });
    if (!group_.started()) delivery_.tell_nothing_known(call);  // so that its client can say why it waits
}

void WatchService::set_congested(ClientId client, bool congested) {
    ClientSession* session = core_.sessions.find(client);
    if (session != nullptr && std::exchange(session->congested, congested) && !congested)
        delivery_.caught_up(client);
}

void WatchService::on_mail(Member from, const HolderReport& report) {
    const auto found = topics_.find(report.number);
    if (found == topics_.end() || report.as_of.by.member != from) return;
    Topic& topic = found->second;
    Report taken{report, io_.now.steady};
    std::erase_if(taken.holders, [&](const Claim& claim) {
        return !claim.token || claim.lock != topic.lock || is_withdrawn(claim);
    });
    taken.holders.resize(std::min(taken.holders.size(), limits::watched_holders));
    for (Claim& claim : taken.holders) claim.member = from;
    if (topic.inbox.empty()) timers_.set(found->first, std::max(io_.now.steady, topic.rest_until));
    const LamportTime time = taken.as_of.time;
    topic.inbox.emplace(time, std::move(taken));
}

void WatchService::view_changed() {
    for (auto& [number, topic] : topics_) {
        topic.renew_at = io_.now.steady;
        timers_.set(number, io_.now.steady);
    }
}

void WatchService::register_changed(RegisterKind kind, const std::string& name) {
    for (const auto& [number, topic] : topics_) {
        if (kind == RegisterKind::lock && topic.lock == name)
            timers_.set(number, std::max(io_.now.steady, topic.rest_until));
    }
}

void WatchService::step() {
    while (const std::optional<std::uint64_t> number = timers_.pop(io_.now.steady))
        serve(*number, topics_.at(*number));
    feed_.step();
    delivery_.step();
}

Instant WatchService::next_step() const {
    return std::min({timers_.next(), feed_.next_step(), delivery_.next_step()});
}

void WatchService::serve(std::uint64_t number, Topic& topic) {
    const Instant now = io_.now.steady;
    if (now >= topic.renew_at) subscribe(number, topic);
    std::erase_if(topic.reports, [&](const auto& it) { return !may_hold(it.first); });

    auto ripe_end = topic.inbox.begin();
    for (auto entry = topic.inbox.begin(); entry != topic.inbox.end(); ++entry) {
        if (entry->second.arrived + report_overtaking <= now) ripe_end = std::next(entry);
    }
    while (topic.inbox.begin() != ripe_end) {
        Report report = std::move(topic.inbox.extract(topic.inbox.begin()).mapped());
        const auto known = topic.reports.find(report.as_of.by);
        const bool is_news = known == topic.reports.end() || known->second.changes != report.changes;
        if (may_hold(report.as_of.by)) apply(topic, std::move(report));
        if (topic.inbox.begin() == ripe_end) break;
        if (topic.holders > crowd) {
            topic.skipped |= is_news;
        } else {
            publish(number, topic);
        }
    }
    publish(number, topic);
    if (topic.holders > crowd) topic.rest_until = now + rest_per_holder * topic.holders;

    Instant next = now < topic.patient_until ? std::min(topic.renew_at, topic.patient_until) : topic.renew_at;
    for (const auto& [time, report] : topic.inbox) next = std::min(next, report.arrived + report_overtaking);
    timers_.set(number, std::max(next, topic.rest_until));
}

void WatchService::subscribe(std::uint64_t number, Topic& topic) {
    topic.renew_at = io_.now.steady + watch_renewal;
    if (!group_.started()) return;
    const Subscription subscription{number, topic.lock};
    feed_.subscribe(group_.self().member, subscription);
    std::set<Member> asked{group_.self().member};
    for (const Incarnation peer : group_.view().peers()) {
        if (group_.members().contains(peer.member) && asked.insert(peer.member).second)
            group_.mailer().mail(peer.member, subscription);
    }
}

void WatchService::apply(Topic& topic, Report report) {
    const auto known = topic.reports.find(report.as_of.by);
    if (known != topic.reports.end() && report.as_of.time < known->second.as_of.time) return;
    if (known != topic.reports.end() && report.changes != known->second.changes) {
        // Its sender left some changes out, a report was lost, or this one comes too late to be shown.
        topic.skipped =
            topic.skipped || report.changes != known->second.changes + 1 ||
            std::ranges::any_of(report.holders, [&](const Claim& it) { return is_over(topic, it); });
    }
    std::set<Token> tokens;
    for (const Claim& claim : report.holders) {
        tokens.insert(*claim.token);
        note_token(topic, claim);
    }
    // A hold that was reclaimed has left its old node.
    for (auto& [node, other] : topic.reports)
        std::erase_if(other.holders, [&](const Claim& claim) { return tokens.contains(*claim.token); });
    const Incarnation sender = report.as_of.by;
    topic.reports[sender] = std::move(report);
}

// Before the quorum read, the view may lack anybody.
bool WatchService::may_hold(Incarnation node) const {
    if (node.member == group_.self().member) return node == group_.self();
    return !group_.view().quorum_read() || group_.view().entries().contains(node);
}

void WatchService::note_token(Topic& topic, const Claim& claim) {
    topic.highest = std::max(topic.highest, *claim.token);
    if (claim.mode == Mode::exclusive)
        topic.highest_exclusive = std::max(topic.highest_exclusive, *claim.token);
}

// Rule 9: a conflicting hold with a higher token shows that this one is over.
bool WatchService::is_over(const Topic& topic, const Claim& claim) {
    return *claim.token < (claim.mode == Mode::exclusive ? topic.highest : topic.highest_exclusive);
}

WatchedState WatchService::sum_of(Topic& topic) const {
    WatchedState sum{.at = io_.now.steady, .skipped = topic.skipped};
    for (const auto& [node, report] : topic.reports) {
        sum.omitted += report.omitted;
        for (const Claim& claim : report.holders) {
            sum.holders.emplace_back(claim).age += io_.now.steady - report.arrived;
        }
    }
    add_durable_claims(core_, topic.lock, sum.holders);
    for (const Claim& claim : sum.holders) note_token(topic, claim);
    std::erase_if(sum.holders, [&](const Claim& claim) { return is_over(topic, claim); });
    std::ranges::sort(sum.holders, {}, [](const Claim& claim) { return *claim.token; });

    std::set<Member> unanswered;
    if (!topic.reports.contains(group_.self())) unanswered.insert(group_.self().member);
    for (const Incarnation peer : group_.view().peers()) {
        const auto report = topic.reports.find(peer);
        if (report == topic.reports.end() || io_.now.steady > report->second.arrived + 2 * watch_renewal)
            unanswered.insert(peer.member);
    }
    for (const Member member : group_.members().ids()) {
        if (!group_.view().quorum_read()) unanswered.insert(member);
    }
    sum.unanswered.assign(unanswered.begin(), unanswered.end());
    return sum;
}

bool WatchService::is_withdrawn(const Claim& claim) const {
    return claim.seal && locks_.host().resilience().is_withdrawn(*claim.seal);
}

void WatchService::publish(std::uint64_t number, Topic& topic) {
    if (!group_.started()) return;
    for (auto& [node, report] : topic.reports) {
        // Rule 40. Such a hold may never have been used, so its token says nothing about the next holders'.
        if (std::erase_if(report.holders, [&](const Claim& it) { return is_withdrawn(it); }) > 0)
            topic.highest = topic.highest_exclusive = {};
    }
    WatchedState sum = sum_of(topic);
    topic.holders = sum.holders.size();
    if (io_.now.steady < topic.patient_until && !sum.unanswered.empty()) return;
    topic.patient_until = {};
    // If a report of the next holder is already waiting, the moment between the two holders is not shown as
    // free.
    const auto takes_it = [](const auto& entry) { return !entry.second.holders.empty(); };
    if (sum.holders.empty() && std::ranges::any_of(topic.inbox, takes_it)) return;

    topic.skipped = false;
    delivery_.publish(number, std::move(sum));
}

}  // namespace raa
