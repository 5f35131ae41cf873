#include "node/client/withdrawals.hpp"

namespace raa {
namespace {

// By then the node has long told its peers that the last request has finished, or has found that it cannot.
constexpr Duration shortest_idleness = std::chrono::seconds{2};

}  // namespace

std::optional<std::string> Withdrawals::secret_for_request() {
    if (!new_secret_) return std::nullopt;
    idle_since_ = never;
    const auto [traces, first] = trails_.try_emplace(present_);
    if (first) traces->second.secret = new_secret_();
    return traces->second.secret;
}

std::optional<Withdrawals::Trail> Withdrawals::granted(Token token) {
    if (!new_secret_) return std::nullopt;
    Traces& traces = trails_.at(present_);
    traces.token = std::max(traces.token, token);
    ++traces.holds;
    return present_;
}

void Withdrawals::answered(std::uint64_t id) {
    const auto traces = trails_.find(present_);
    if (traces == trails_.end()) return;
    std::deque<Release>& unread = traces->second.unread;
    while (!unread.empty() && unread.front().after < id) unread.pop_front();
}

// A client that has long been idle need not look for another node when its own dies.
void Withdrawals::renewed(Instant now, bool idle, Duration lease) {
    idle_since_ = idle ? std::min(idle_since_, now) : never;
    if (idle && now - idle_since_ > std::max(lease / 2, shortest_idleness)) trails_.erase(present_);
}

void Withdrawals::leave() {
    check(std::exchange(present_, Trail{raw(present_) + 1}));
}

void Withdrawals::ended(Trail trail) {
    --trails_.at(trail).holds;
    check(trail);
}

// Its user may be late in stopping, and should not lose the slack that the old node's lease gives it.
void Withdrawals::lost(Trail trail) {
    trails_.at(trail).in_doubt |= trail != present_;
}

void Withdrawals::released(Trail trail, call::Released hold, Instant since, std::uint64_t last_id) {
    std::deque<Release>& unread = trails_.at(trail).unread;
    if (unread.size() == call::Withdraw::most_released) unread.pop_front();
    unread.push_back({std::move(hold), since, last_id});
}

// Until a hold has been reclaimed or has ended, its old claim is all that keeps the others out.
void Withdrawals::check(Trail trail) {
    const auto traces = trails_.find(trail);
    if (trail == present_ || traces == trails_.end() || traces->second.holds > 0) return;
    if (!traces->second.in_doubt) due_.push_back(std::move(traces->second));
    trails_.erase(traces);
}

call::Withdraw Withdrawals::take_due(Instant now) {
    Traces traces = std::move(due_.back());
    due_.pop_back();
    call::Withdraw withdrawal{.secret = std::move(traces.secret), .token = traces.token};
    withdrawal.released.emplace();
    for (Release& release : traces.unread) {
        release.hold.held = now - release.since;
        withdrawal.released->push_back(std::move(release.hold));
    }
    return withdrawal;
}

}  // namespace raa
