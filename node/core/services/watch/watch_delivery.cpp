#include "node/core/services/watch/watch_delivery.hpp"

namespace raa {
namespace {

// How far a watch may fall behind and still be sent every state.
constexpr std::size_t most_states = 64;
constexpr std::size_t most_holders_in_states = 1'024;
constexpr Duration longest_delay = std::chrono::seconds{1};

// What one turn of the event loop sends, in statuses of a small group and a few holders.
constexpr std::size_t cost_of_a_turn = 32;
constexpr std::size_t items_in_a_small_status = 8;

// Takes out the item that follows `last`, going round in a circle.
template <class Item>
Item take_next(std::set<Item>& items, Item& last) {
    const auto next = items.upper_bound(last);
    last = items.extract(next == items.end() ? items.begin() : next).value();
    return last;
}

bool look_alike(const WatchedState& one, const WatchedState& other) {
    return one.omitted == other.omitted && one.unanswered == other.unanswered &&
           std::ranges::equal(one.holders, other.holders, {}, &Claim::holder, &Claim::holder);
}

}  // namespace

void WatchDelivery::add(OpenCall call, Topic topic) {
    const Caller caller = call.caller();
    watches_.emplace(caller, Watch{call, topic});
    Log& log = logs_[topic];
    ++log.watches;
    log.idle.insert(caller);
    if (!log.states.empty()) make_due(caller, topic);
}

bool WatchDelivery::remove(Caller caller) {
    const Topic topic = watches_.extract(caller).mapped().topic;
    Log& log = logs_.at(topic);
    log.idle.erase(caller);
    log.due.erase(caller);
    if (log.due.empty()) turns_.erase(topic);
    if (--log.watches > 0) return false;
    logs_.erase(topic);
    return true;
}

void WatchDelivery::publish(Topic topic, WatchedState state) {
    Log& log = logs_.at(topic);
    if (!log.states.empty() && !state.skipped && look_alike(state, log.states.back())) {
        // A reclaimed hold has moved to another member, which newcomers should see.
        state.skipped = log.states.back().skipped;
        log.states.back() = std::move(state);
        return;
    }
    log.states.push_back(std::move(state));
    ++log.end;
    forget_old_states(log);
    log.due.merge(log.idle);
    if (!log.due.empty()) turns_.insert(topic);
}

void WatchDelivery::forget_old_states(Log& log) const {
    std::size_t holders = 0;
    for (const WatchedState& state : log.states) holders += state.holders.size();
    while (log.states.size() > 1 && (log.states.size() > most_states || holders > most_holders_in_states ||
                                     log.states.front().at + longest_delay < io_.now.steady)) {
        holders -= log.states.front().holders.size();
        log.states.pop_front();
    }
}

void WatchDelivery::caught_up(ClientId client) {
    const auto end = watches_.upper_bound({client, UINT64_MAX});
    for (auto entry = watches_.lower_bound({client, 0}); entry != end; ++entry) {
        const auto& [caller, watch] = *entry;
        if (!logs_.at(watch.topic).idle.contains(caller)) make_due(caller, watch.topic);
    }
}

void WatchDelivery::make_due(Caller caller, Topic topic) {
    Log& log = logs_.at(topic);
    log.idle.erase(caller);
    log.due.insert(caller);
    turns_.insert(topic);
}

void WatchDelivery::step() {
    if (!pacer_.rested(io_.now.steady) || turns_.empty()) return;
    pacer_.begin_work(io_.now.steady);
    for (std::size_t cost = 0; cost < cost_of_a_turn && !turns_.empty();) {
        const Topic topic = take_next(turns_, served_);
        Log& log = logs_.at(topic);
        const Caller caller = take_next(log.due, log.served);
        if (!core_.sessions.at(caller.client).congested) cost += serve(caller, log);
        if (!log.due.empty()) turns_.insert(topic);
    }
}

std::size_t WatchDelivery::serve(Caller caller, Log& log) {
    forget_old_states(log);
    auto& [call, topic, next] = watches_.at(caller);
    const std::uint64_t first = log.end - log.states.size();
    const std::uint64_t number = next && *next >= first ? *next : log.end - 1;
    const WatchedState& state = log.states.at(number - first);

    call::Status status = status_of(state);
    if (next && (state.skipped || number != *next)) status.skipped = true;
    const std::size_t cost = 1 + (status.claims.size() + status.members.size()) / items_in_a_small_status;
    call.tell(std::move(status));

    next = number + 1;
    (next == log.end ? log.idle : log.due).insert(caller);
    return cost;
}

call::Status WatchDelivery::status_of(const WatchedState& state) const {
    call::Status status = status_with(core_, {state.holders, state.omitted, state.unanswered});
    const Duration since = io_.now.steady - state.at;
    for (Claim& claim : status.claims) {
        claim.age += since;
        std::optional<Duration>& left = claim.durable ? claim.durable->left : claim.kept;
        if (left) left = std::max(*left - since, Duration::zero());
    }
    status.eventcounts.clear();
    status.records.reset();
    status.watching = true;
    return status;
}

}  // namespace raa
