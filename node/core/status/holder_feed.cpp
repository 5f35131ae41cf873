#include "node/core/status/holder_feed.hpp"

#include "common/text/text.hpp"

namespace raa {
namespace {

const std::string* lock_that_changes_hands(const Event& event) {
    if (const auto* enter = std::get_if<event::Enter>(&event.what)) return &enter->subject.lock;
    if (const auto* exit = std::get_if<event::Exit>(&event.what)) return &exit->subject.lock;
    const auto* request = std::get_if<event::Request>(&event.what);
    return request != nullptr && request->reclaim && request->reclaim->resumed ? &request->subject.lock
                                                                               : nullptr;
}

}  // namespace

void HolderFeed::subscribe(Member member, const StatusQuery& query) {
    if (!query.lock || !is_name(*query.lock)) return;
    if (topics_.size() >= limits::members * limits::watched_locks && !topics_.contains(*query.lock)) return;
    topics_[*query.lock].subscribers[member] = {query.number, io_.now.steady + 5 * watch_renewal, true};
    due_.insert(*query.lock);
}

void HolderFeed::step() {
    if (topics_.empty()) return;
    for (const EventPtr& event : io_.out.events) {
        const std::string* lock = lock_that_changes_hands(*event);
        const auto topic = lock != nullptr ? topics_.find(*lock) : topics_.end();
        if (topic == topics_.end()) continue;
        topic->second.changed = event->lamport;
        due_.insert(*lock);
    }
    for (const std::string& lock : std::exchange(due_, {})) {
        Topic& topic = topics_.at(lock);
        const bool news = refresh(lock, topic);
        for (auto& [member, subscriber] : topic.subscribers) {
            if (!std::exchange(subscriber.awaits_answer, false) && !news) continue;
            topic.latest.number = subscriber.number;
            if (member == group_.self().member) {
                deliver_(topic.latest);
            } else if (group_.members().contains(member)) {
                group_.mailer().mail(member, topic.latest);
            }
        }
    }
    if (io_.now.steady < prune_at_) return;
    prune_at_ = io_.now.steady + watch_renewal;
    for (auto& [lock, topic] : topics_)
        std::erase_if(topic.subscribers, [&](const auto& it) { return it.second.until < io_.now.steady; });
    std::erase_if(topics_, [](const auto& it) { return it.second.subscribers.empty(); });
}

bool HolderFeed::refresh(const std::string& lock, Topic& topic) {
    const bool first = !topic.latest.as_of || topic.latest.as_of->by != group_.self();
    const std::optional<LamportTime> changed = std::exchange(topic.changed, std::nullopt);
    if (!first && !changed) {
        for (Claim& claim : topic.latest.claims) claim.age += io_.now.steady - topic.refreshed;
        topic.refreshed = io_.now.steady;
        return false;
    }
    topic.refreshed = io_.now.steady;
    StatusReport report{.as_of = Stamp{changed.value_or(clock_.time()), group_.self()}};
    for (const auto& [number, request] : locks_.requests().all()) {
        if (!request.entered || request.asked.lock != lock) continue;
        if (report.claims.size() == limits::watched_holders) {
            ++report.omitted;
            continue;
        }
        report.claims.push_back({lock, request.asked.mode, group_.self().member, request.who,
                                 request.asked.stamp.time, request.token, io_.now.steady - request.granted});
    }
    topic.latest = std::move(report);
    return true;
}

}  // namespace raa
