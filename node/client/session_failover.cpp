// A remote client's Session also decides when to look for another node. It keeps its connection until it has
// found one. Then it acts as after a restart of its node: it reclaims its holds, and asks its calls again.
#include <utility>

#include "node/client/session.hpp"

namespace raa {

using Need = Failover::Need;

Session Session::successor() const {
    return failover_ ? Session{hello_, failover_->successor(), withdrawals_.successor()} : Session{hello_};
}

void Session::hear(Instant now, Report report) {
    if (const auto* found = std::get_if<report::Found>(&report.what)) return failover_->learn(*found);
    auto* reply = std::get_if<call::Reply>(&report.what);
    if (report.connection == ConnectionId{}) {
        failover_->failed({}, std::get<call::Failed>(*reply));
    } else if (report.connection != failover_->present()) {
        return hear_of_attempt(now, report);
    }
    if (reply != nullptr) receive(now, std::move(*reply));
}

void Session::hear_of_attempt(Instant now, const Report& report) {
    const ConnectionId attempt = report.connection;
    const Need need = need_at(now);
    if (!failover_->is_trying(attempt)) return;
    if (need == Need::nothing) return failover_->stop_searching();
    if (std::holds_alternative<report::Reached>(report.what)) return failover_->reached(attempt);
    if (std::holds_alternative<report::Admitted>(report.what)) {
        orders().push_back({Order::Kind::send, attempt, {}, {hello_}});
        // If we have a connection, we keep it until the new node has answered with its Directory.
        if (!connected_) move_to(now, attempt);
        return;
    }
    const auto& reply = std::get<call::Reply>(report.what);
    if (const auto* failed = std::get_if<call::Failed>(&reply)) {
        if (failed->error == call::Error::denied) denied_ = failed->text;
        return failover_->failed(attempt, *failed);
    }
    const auto* directory = std::get_if<call::Directory>(&reply);
    if (directory == nullptr || (directory->leave && need == Need::better_node)) {
        return failover_->failed(
            attempt, {0, call::Error::unavailable, "it is drained, stopping or cut off from its group"});
    }
    move_to(now, attempt);
    on_directory(now, *directory);
}

void Session::move_to(Instant now, ConnectionId attempt) {
    if (connected_) leave_node(now, {});
    failover_->adopt(now, attempt);
    connected(now);
}

void Session::leave_node(Instant now, const std::optional<call::Failed>& why) {
    if (why && why->error == call::Error::denied) denied_ = why->text;
    // Give the open requests up. If the old node still hears us, it then need not keep a grant that we never
    // saw until its deadline.
    for (auto& [id, call] : calls_) {
        if (call.state == State::asked) give_up(call, true);
    }
    std::erase_if(output_.requests,
                  [](const call::Request& it) { return !std::holds_alternative<call::Release>(it); });
    failover_->leave(now, std::exchange(output_.requests, {}), why);
    disconnected(now);
}

void Session::step_failover(Instant now) {
    if (!failover_) return;
    const Need need = need_at(now);
    if (need != Need::nothing) {
        if (failover_->search(now, need)) on_failed_round(now);
    } else if (welcomed_ || !connected_) {
        failover_->stop_searching();
        ask_held_back(now);
    }
}

Instant Session::next_failover_step() const {
    if (!failover_) return never;
    if (wants_connection()) return failover_->next_step(Need::any_node);
    if (!connected_) return failover_->is_searching() ? Instant{} : never;  // A step stops the search.
    return std::min(std::max(silent_at(), failover_->next_step(Need::any_node)),
                    wants_better_node() ? failover_->next_step(Need::better_node) : never);
}

void Session::on_failed_round(Instant now) {
    if (welcomed_) return ask_held_back(now);
    if (!failover_->has_tried_enough(now)) return;
    const call::Failed verdict = failover_->verdict(now);
    const bool hopeless = verdict.error == call::Error::denied || !failover_->ever_welcomed();
    std::vector<CallId> over;
    for (auto& [id, call] : calls_) {
        if (call.state >= State::held || (!hopeless && now < call.until)) continue;
        give_up(call, true);
        over.push_back(id);
    }
    for (const CallId id : over) finish(id, verdict);
}

// A try that a drained node has refused may succeed at the next.
bool Session::hold_back(CallId id, Call& call) {
    if (!failover_ || !wants_better_node() || !failover_->in_first_round()) return false;
    by_wire_id_.erase(std::exchange(call.wire_id, 0));
    call.state = State::unsent;
    timers_.set(id, last_chance(call));
    has_held_back_ = true;
    return true;
}

void Session::ask_held_back(Instant now) {
    if (std::exchange(has_held_back_, false) && connected_) send_unsent(now);
}

Need Session::need_at(Instant now) const {
    if (!connected_) return wants_connection() ? Need::any_node : Need::nothing;
    if (now >= silent_at()) return Need::any_node;
    return wants_better_node() ? Need::better_node : Need::nothing;
}

Instant Session::silent_at() const {
    if (!welcomed_) return failover_->welcome_due();
    return renewal_ && can_move() ? renewal_->asked_at + failover_->allowance(timing_.renewal_interval())
                                  : never;
}

bool Session::wants_better_node() const {
    if (!told_to_leave_ || !welcomed_ || !can_move()) return false;
    // A hold that is in none of these sets is ending, and we stay to give the node its release.
    if (holds_ > fresh_.size() + renewed_.size() + orphans_.size()) return false;
    // A user who names one node and only asks for status or history wants the answer of that node.
    const auto only_looks = [](const auto& entry) {
        const auto* inspect = std::get_if<call::Inspect>(&entry.second.question);
        return (inspect != nullptr && !inspect->watch) ||
               std::holds_alternative<call::History>(entry.second.question);
    };
    return !failover_->book().was_given_one() || calls_.empty() || !std::ranges::all_of(calls_, only_looks);
}

// A hold with no ticket can be renewed only on this connection. A connection gives tickets for all of its
// holds or for none, so it is enough to look at the first.
bool Session::can_move() const {
    const auto can_reclaim = [&](const std::set<CallId>& holds) {
        return holds.empty() || (!told_to_stay_ && calls_.at(*holds.begin()).ticket);
    };
    return can_reclaim(fresh_) && can_reclaim(renewed_);
}

void Session::on_directory(Instant now, const call::Directory& directory) {
    keeps_in_touch_ = true;
    renew_at_ = std::min(renew_at_, now + timing_.renewal_interval());
    if (!failover_) return;
    failover_->learn(directory);
    told_to_leave_ = directory.leave;
    told_to_stay_ = directory.stay;
}

}  // namespace raa
