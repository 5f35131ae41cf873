#include "node/client/withdrawals.hpp"

namespace raa {
namespace {

// That is half a lease, by which time the node has long told its peers that the last request has finished.
constexpr unsigned idle_renewals_to_forget = 5;

}  // namespace

std::optional<std::string> Withdrawals::secret_for_request() {
    if (!new_secret_) return std::nullopt;
    idle_renewals_ = 0;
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
void Withdrawals::renewed(bool idle) {
    idle_renewals_ = idle ? idle_renewals_ + 1 : 0;
    if (idle_renewals_ == idle_renewals_to_forget) trails_.erase(present_);
}

void Withdrawals::leave() {
    check(std::exchange(present_, Trail{raw(present_) + 1}));
}

void Withdrawals::ended(Trail trail) {
    --trails_.at(trail).holds;
    check(trail);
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
    due_.push_back(std::move(trails_.extract(traces).mapped()));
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
