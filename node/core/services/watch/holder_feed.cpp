#include "node/core/services/watch/holder_feed.hpp"

#include "common/text/text.hpp"

namespace raa {
namespace {

// Each report costs its lock some time. A lock is reported at every change until it owes this much, and after
// that only as fast as the debt is paid off.
constexpr Duration longest_credit = std::chrono::milliseconds{500};
constexpr int least_reports_on_credit = 4;
constexpr Duration least_cost = std::chrono::milliseconds{4};
constexpr Duration greatest_cost = watch_renewal / 2;  // or subscribers would think that we do not answer
constexpr Duration cost_of_a_message = std::chrono::microseconds{50};
constexpr std::size_t claims_per_message = 4;      // so many more cost as much as another message
constexpr std::size_t requests_per_message = 256;  // and so does looking through so many

}  // namespace

void HolderFeed::subscribe(Member member, const Subscription& subscription) {
    const std::string& lock = subscription.lock;
    if (!is_name(lock)) return;
    if (topics_.size() >= limits::members * limits::watched_locks && !topics_.contains(lock)) return;
    Topic& topic = topics_[lock];
    topic.subscribers[member] = {subscription.number, io_.now.steady + 5 * watch_renewal, true};
    due_.set(lock, std::max(io_.now.steady, topic.next_report));
}

void HolderFeed::step() {
    if (topics_.empty()) return;
    in_this_step_.clear();
    while (const std::optional<std::string> lock = due_.pop(io_.now.steady)) report(*lock, topics_.at(*lock));
    if (io_.now.steady < prune_at_) return;
    prune_at_ = io_.now.steady + watch_renewal;
    for (auto& [lock, topic] : topics_) {
        std::erase_if(topic.subscribers, [&](const auto& it) { return it.second.until < io_.now.steady; });
        if (topic.subscribers.empty()) due_.cancel(lock);
    }
    std::erase_if(topics_, [](const auto& it) { return it.second.subscribers.empty(); });
}

// All that happens to a lock in one step is one change, unless a hold both begins and ends in it.
void HolderFeed::holders_changed(const ClientRequest& request) {
    const auto found = topics_.find(request.asked.lock);
    if (found == topics_.end()) return;
    auto& [lock, topic] = *found;
    const auto [begun, first_in_step] = in_this_step_.try_emplace(lock);
    const bool again = !begun->second.insert(request.number).second;
    if (first_in_step || again) ++topic.changes;
    if (!topic.changed) due_.set(lock, std::max(io_.now.steady, topic.next_report));
    topic.changed = clock_.time();
}

void HolderFeed::report(const std::string& lock, Topic& topic) {
    const bool news = refresh(lock, topic);
    if (news) charge(topic);
    for (auto& [member, subscriber] : topic.subscribers) {
        if (!std::exchange(subscriber.awaits_answer, false) && !news) continue;
        topic.latest->number = subscriber.number;
        if (member == group_.self().member) {
            deliver_(*topic.latest);
        } else if (group_.members().contains(member)) {
            group_.mailer().mail(member, *topic.latest);
        }
    }
}

// Watched locks have equal shares of this node's time, and members have equal shares of a subscriber's. So
// the work of both has a bound, and a busy lock uses up nothing of a quiet lock's allowance.
void HolderFeed::charge(Topic& topic) const {
    const std::size_t messages =
        topic.subscribers.size() * (1 + topic.latest->holders.size() / claims_per_message) +
        locks_.requests().all().size() / requests_per_message;
    const std::size_t shares = topics_.size() * group_.members().ids().size();
    const Duration cost =
        std::clamp<Duration>(cost_of_a_message * (messages * shares), least_cost, greatest_cost);
    topic.paid_until = std::max(topic.paid_until, io_.now.steady) + cost;
    topic.next_report = topic.paid_until - std::max(longest_credit, least_reports_on_credit * cost);
}

bool HolderFeed::refresh(const std::string& lock, Topic& topic) {
    const bool first = !topic.latest || topic.latest->as_of.by != group_.self();
    const std::optional<LamportTime> changed = std::exchange(topic.changed, std::nullopt);
    if (!first && !changed) {
        for (Claim& claim : topic.latest->holders) claim.age += io_.now.steady - topic.refreshed;
        topic.refreshed = io_.now.steady;
        return false;
    }
    topic.refreshed = io_.now.steady;
    HolderReport report{.as_of = Stamp{changed.value_or(clock_.time()), group_.self()},
                        .changes = topic.changes};
    for (const auto& [number, request] : locks_.requests().all()) {
        if (!request.entered || request.asked.lock != lock) continue;
        if (report.holders.size() == limits::watched_holders) {
            ++report.omitted;
            continue;
        }
        report.holders.push_back({lock, request.asked.mode, group_.self().member, request.who,
                                  request.asked.stamp.time, request.token, io_.now.steady - request.granted});
        report.holders.back().seal = request.seal_id();
    }
    topic.latest = std::move(report);
    return true;
}

}  // namespace raa
