// A remote client's Session also decides when to leave its node. What it held and awaited then goes the way
// of a restart: holds are reclaimed, and calls are asked again.
#include <utility>

#include "node/client/session.hpp"

namespace raa {
namespace {

// Until a Welcome has said what the lease is.
constexpr Duration first_patience = std::chrono::seconds{1};
// So that a node that was starting or slow has a second chance.
constexpr unsigned rounds_before_giving_up = 2;
constexpr Duration longest_pause_between_rounds = std::chrono::milliseconds{500};

}  // namespace

void Session::connection_failed(Instant now, const call::Failed& why) {
    if (!connected_) return;
    if (why.error == call::Error::denied) denied_ = why.text;
    // Nothing was done under these, and a node that still hears us need not wait for their deadlines.
    for (auto& [id, call] : calls_) {
        if (call.state == State::asked) withdraw(call, true);
    }
    std::erase_if(output_.requests,
                  [](const call::Request& it) { return !std::holds_alternative<call::Release>(it); });
    if (!output_.move) output_.move.emplace().farewell = std::move(output_.requests);
    output_.move->to.reset();
    disconnected(now);

    const std::optional<call::Failed> verdict = failover_->leave(now, why);
    dial_at_ = now;
    if (!verdict) return;
    dial_at_ += std::min(longest_pause_between_rounds, timing_.heartbeat() / 2);
    if (failover_->failed_rounds() < rounds_before_giving_up) return;
    const bool hopeless = verdict->error == call::Error::denied || !failover_->ever_welcomed();
    std::vector<CallId> over;
    for (const auto& [id, call] : calls_) {
        if (call.state == State::unsent && (hopeless || now >= call.until)) over.push_back(id);
    }
    for (const CallId id : over) finish(id, *verdict);
}

Session Session::successor() const {
    Session next{hello_, failover_};
    if (next.failover_) next.failover_->repeat_news();  // for its new bridge
    return next;
}

void Session::step_failover(Instant now) {
    if (now < next_failover_step()) return;
    if (connected_) {
        connection_failed(now, Failover::silence());
    }
    if (!wants_connection() || now < dial_at_) return;
    if (!output_.move) output_.move.emplace();
    output_.move->to = failover_->choose(now);
    dial_at_ = now;
    connected(now);
}

Instant Session::next_failover_step() const {
    if (!failover_) return never;
    if (!connected_) return wants_connection() ? dial_at_ : never;
    if (!welcomed_) {
        const bool hurried = !orphans_.empty();
        return dial_at_ + failover_->patience(hurried ? timing_.heartbeat() : first_patience);
    }
    return renewal_ && can_move() ? renewal_->asked_at + failover_->patience(timing_.heartbeat()) : never;
}

// A hold with no ticket can be renewed only on this connection, which gives one for every hold or for none.
bool Session::can_move() const {
    const auto can_reclaim = [&](const std::set<CallId>& holds) {
        return holds.empty() || (!told_to_stay_ && calls_.at(*holds.begin()).ticket);
    };
    return can_reclaim(fresh_) && can_reclaim(renewed_);
}

void Session::on_directory(Instant now, const call::Directory& directory) {
    keeps_in_touch_ = true;
    renew_at_ = std::min(renew_at_, now + timing_.heartbeat());
    if (!failover_) return;
    failover_->learn(directory);
    told_to_stay_ = directory.stay;
    // Whoever asks one node for its status wants that node's.
    const auto only_looks = [](const auto& entry) {
        const auto* inspect = std::get_if<call::Inspect>(&entry.second.question);
        return (inspect != nullptr && !inspect->watch) ||
               std::holds_alternative<call::History>(entry.second.question);
    };
    // The node waits for its release.
    const auto is_ending = [](const auto& entry) {
        return entry.second.state == State::ending && entry.second.wire_id != 0;
    };
    if (!directory.leave || !can_move() || std::ranges::any_of(calls_, is_ending)) return;
    if (failover_->failed_rounds() > 0 || !failover_->has_other(now - timing_.lease))
        return;  // none is better
    if (failover_->was_given_one() && !calls_.empty() && std::ranges::all_of(calls_, only_looks)) return;
    connection_failed(now,
                      {0, call::Error::unavailable, "it is drained, stopping or cut off from its group"});
}

}  // namespace raa
