#include "node/client/failover.hpp"

#include <algorithm>
#include <utility>

#include "common/protocol/timing.hpp"

namespace raa {
namespace {

constexpr Duration slowest_pace = std::chrono::seconds{1};
constexpr Duration oldest_look_up = std::chrono::seconds{30};
constexpr std::size_t most_attempts = 12;
constexpr std::ptrdiff_t oldest_attempts_kept = 2;  // on a very slow link, only an old one can succeed

// A search gives up only after both of these, so that a node that was starting or slow has a second chance.
constexpr unsigned rounds_before_giving_up = 2;
constexpr Duration silence_before_giving_up = std::chrono::seconds{3};
constexpr Duration pause_before_first_welcome = std::chrono::milliseconds{10};

}  // namespace

Failover Failover::successor() const {
    Failover next{book_};
    next.lease_ = lease_;
    next.greeting_ = greeting_;
    return next;
}

bool Failover::search(Instant now, Need need) {
    if (!is_searching()) after_silence_ = need == Need::any_node && present() != ConnectionId{};
    if (!round_ && now >= next_step(need)) begin_round(now);
    if (!round_) return false;
    const Turn turn = next_turn();
    if (now < turn.at) return false;
    if (turn.target) {
        dial(now, *turn.target);
        return false;
    }
    round_.reset();
    ++failed_rounds_;
    return true;
}

Instant Failover::next_step(Need need) const {
    if (round_) return next_turn().at;
    if (in_first_round()) return Instant{};
    if (!lease_) return round_began_ + pause_before_first_welcome;
    // While a group has lost its majority, every node says to leave, and their clients must not swamp it.
    const unsigned doublings = need == Need::better_node ? std::min(failed_rounds_ - 1, 16U) : 0;
    return round_began_ + std::min(pace() / 2 * (1 << doublings), *lease_);
}

void Failover::stop_searching() {
    if (std::exchange(search_began_, never) == never) return;
    close_attempts();
    round_.reset();
    failed_rounds_ = 0;
    book_.forgive_all();
}

void Failover::begin_round(Instant now) {
    if (search_began_ == never && present() != ConnectionId{}) book_.use(now, present_.target);
    search_began_ = std::min(search_began_, now);
    round_began_ = now;
    round_ = {book_.for_a_round()};
    // Do not dial a member again while a recent attempt at it is open: the second connection would only wait
    // behind the first. An old attempt does not count, because it may have been cut without any notice.
    for (const auto& [id, attempt] : attempts_) {
        const bool promising = now < attempt.dialled_at + (attempt.reached ? 5 : 2) * pace();
        if (promising && book_.is_one_member(attempt.target)) round_->dialled.insert(attempt.target.numbers);
    }
    for (const Address& address : round_->addresses) {
        look_up(address, in_first_round() ? now : now - pace(), now);
        if (!book_.numbers_of(address).empty()) continue;
        book_.suspect(address);
        // It counts as used, or names that never resolve would take the members' places in every round.
        book_.use(now, {address});
    }
}

void Failover::keep_names_fresh(Instant now) {
    const Instant since = now - std::min(oldest_look_up, 3 * lease_.value_or(oldest_look_up));
    for (const Address& address : book_.all()) look_up(address, since, now);
}

void Failover::look_up(const Address& address, Instant since, Instant now) {
    if (!book_.take_look_up(address, since, now)) return;
    being_looked_up_.insert(address);
    orders_.push_back({Order::Kind::look_up, {}, address});
}

void Failover::learn(const report::Found& found) {
    being_looked_up_.erase(found.address);
    book_.learn(found);
}

// A slow name server holds the round up only briefly. Then the last known numbers are dialled, and those of
// a late answer after them.
Failover::Turn Failover::next_turn() const {
    Instant at{};
    for (const auto& [id, attempt] : attempts_) at = std::max(at, attempt.awaited_until);
    Instant end = at;
    for (const Address& address : round_->addresses) {
        if (being_looked_up_.contains(address)) {
            at = std::max(at, round_began_ + time_to_reach());
            end = std::max(at, round_began_ + pace());
        }
        for (const Address& numbers : book_.numbers_of(address)) {
            if (!round_->dialled.contains(numbers)) return {at, Target{address, numbers}};
        }
    }
    return {end};
}

void Failover::dial(Instant now, const Target& target) {
    if (attempts_.size() >= most_attempts) {
        // The very oldest attempts stay. Of the rest, close the oldest that has not reached a host, or else
        // the oldest of all.
        const auto least_promising =
            std::ranges::min_element(std::next(attempts_.begin(), oldest_attempts_kept), attempts_.end(), {},
                                     [](const auto& it) { return it.second.reached; });
        close(least_promising->first);
    }
    latest_ = ConnectionId{raw(latest_) + 1};
    // The first choice gets twice the time. When a node dies, a host that has many of its clients is too busy
    // to notice at once that they have connected.
    const bool is_first_choice = in_first_round() && round_->dialled.empty() && !is_present(target);
    attempts_.emplace(latest_,
                      Attempt{latest_, target, now, now + (is_first_choice ? 2 : 1) * time_to_reach()});
    orders_.push_back({Order::Kind::dial, latest_, target.numbers});
    round_->dialled.insert(target.numbers);
    book_.use(now, target);
    book_.suspect(target.address);
}

void Failover::reached(ConnectionId attempt) {
    const bool first = std::ranges::none_of(attempts_, [](const auto& it) { return it.second.reached; });
    Attempt& it = attempts_.at(attempt);
    it.reached = true;
    // We do not wait for the address that has just failed us. It was dialled only as it may be a load
    // balancer.
    if (is_present(it.target)) return;
    // When many clients move at once, further dialling only adds to the nodes' work. So the first attempt
    // that reaches a host gets as long as a hold can afford, which is three paces. It gets two if the old
    // node's silence has used one up, or if the address may be a load balancer that needs more tries.
    const bool at_ease = !after_silence_ && book_.is_one_member(it.target);
    it.awaited_until = it.dialled_at + (!first ? 1 : at_ease ? 3 : 2) * pace();
}

void Failover::failed(ConnectionId attempt, const call::Failed& why) {
    for (const auto& [id, it] : std::map{attempts_}) {
        if (attempt != id && attempt != ConnectionId{}) continue;
        book_.blame(it.target.address, why);
        close(id);
    }
}

void Failover::close(ConnectionId attempt) {
    attempts_.erase(attempt);
    orders_.push_back({Order::Kind::close, attempt});
}

void Failover::close_attempts() {
    while (!attempts_.empty()) close(attempts_.begin()->first);
}

void Failover::adopt(Instant now, ConnectionId attempt) {
    present_ = std::move(attempts_.extract(attempt).mapped());
    adopted_at_ = now;
    close_attempts();
}

void Failover::welcomed(Instant now, Duration lease) {
    lease_ = lease;
    greeting_ = now - present_.dialled_at;
    stop_searching();
}

void Failover::leave(Instant now, std::vector<call::Request> farewell,
                     const std::optional<call::Failed>& why) {
    if (!farewell.empty()) orders_.push_back({Order::Kind::send, present(), {}, std::move(farewell)});
    orders_.push_back({Order::Kind::close, present()});
    book_.use(now, present_.target);
    if (why) book_.blame(present_.target.address, *why);
    present_ = {};
}

bool Failover::is_present(const Target& target) const {
    return present() != ConnectionId{} && target.numbers == present_.target.numbers;
}

// The unit of a search's waits. A hold has between three and four renewal intervals in which to move.
Duration Failover::pace() const {
    return lease_ ? std::min(Timing{*lease_}.renewal_interval(), slowest_pace) : slowest_pace;
}

Duration Failover::allowance(Duration least) const {
    // One slow greeting, as in a crowd that fails over together, must not use up the time for the next move.
    return least + std::min(2 * greeting_, least);
}

bool Failover::has_tried_enough(Instant now) const {
    const bool may_answer = !attempts_.empty() || !being_looked_up_.empty() || present() != ConnectionId{};
    return failed_rounds_ >= rounds_before_giving_up &&
           (!may_answer || now >= search_began_ + silence_before_giving_up);
}

call::Failed Failover::verdict(Instant now) const {
    // At first, the key counts as refused only if most addresses refuse it: one node may have no --clients
    // yet while the others are down for a moment. Before any welcome, or after a lease of searching, one
    // refusal is enough, because a client behind a load balancer never hears more.
    const bool one_suffices = !lease_ || now - *lease_ > search_began_;
    const bool denied = book_.refusals() > (one_suffices ? 0 : book_.size() / 2);
    return {0, denied ? call::Error::denied : call::Error::unavailable,
            "no node serves this client. " + book_.complaints()};
}

}  // namespace raa
