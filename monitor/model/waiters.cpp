#include "monitor/model/waiters.hpp"

#include <utility>

namespace raa::monitor {

void Waiters::note(const EventPtr& event) {
    Life& life = lives_[event->by];
    life.latest = event->time;
    withdrawals_.note(*event);
    // A client that reclaims is inside already.
    const bool reclaims = reclaim_of(*event) != nullptr;
    if (!reclaims && is<event::Park, event::Request>(*event)) {
        const std::uint64_t request = subject_of(*event)->request;
        life.waits.try_emplace(request, Wait{event, event->time}).first->second.asked = event;
    } else if (reclaims || is<event::Enter, event::Withdraw>(*event)) {
        life.waits.erase(subject_of(*event)->request);
    } else if (is<event::LeaseExpired, event::Bye>(*event)) {
        life.ended = true;
    } else if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        if (const auto gone = lives_.find(drop->peer); gone != lives_.end()) gone->second.ended = true;
    } else if (const auto* start = std::get_if<event::Start>(&event->what);
               start != nullptr && start->after) {
        // A request that outlives a lease expiry is parked again, and has waited since it was first made.
        if (const auto old = lives_.find(*start->after); old != lives_.end())
            life.waits = std::exchange(old->second.waits, {});
    }
}

// Any of its requests may have ended in the gap.
void Waiters::note(const Gap& gap) {
    const auto life = lives_.find(gap.of);
    if (gap.why != Absence::early && life != lives_.end()) life->second.waits.clear();
}

std::vector<Waiting> Waiters::list() const {
    std::vector<Waiting> all;
    for (const auto& [who, life] : lives_) {
        const auto heard = latest_.find(who.member);
        const auto [current, time] = heard != latest_.end() ? heard->second : std::pair{who, life.latest};
        if (life.ended || (current != who && time >= life.latest)) continue;
        for (const auto& [request, wait] : life.waits) {
            if (wait.asked->by != who || withdrawals_.covers(*wait.asked)) continue;
            all.push_back({wait.asked, std::max(Duration{}, std::max(time, life.latest) - wait.since)});
        }
    }
    std::ranges::stable_sort(all, std::greater{}, &Waiting::waited);
    return all;
}

}  // namespace raa::monitor
