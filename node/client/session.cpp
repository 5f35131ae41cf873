#include "node/client/session.hpp"

#include <utility>

namespace raa {
namespace {

using namespace std::chrono_literals;

// The node reports the end of a wait, because only it knows whether the lock was busy or the group silent.
// If that report is `lateness` late, we ask for a sign of life, and give up after `longest_silence`.
constexpr Duration lateness = 250ms;
constexpr Duration longest_silence = 1500ms;
constexpr Duration time_to_find_a_node = 3s;  // enough to try a few silent ones first
// A withdrawal is of no use once the group has dropped the dead node. Our own lease may be shorter than that.
constexpr Duration shortest_withdrawal = 20s;

template <class Question>
concept Waits = requires(Question question) {
    question.wait;
};

Instant end_of_wait(Instant now, const Session::Question& question) {
    return std::visit(
        Overloaded{[&](const Waits auto& asked) { return asked.wait ? now + *asked.wait : never; },
                   [&](const auto&) { return now; }},
        question);
}

call::Failed unavailable(std::string text) {
    return {.error = call::Error::unavailable, .text = std::move(text)};
}

}  // namespace

CallId Session::ask(Instant now, Question question) {
    const CallId id{++last_id_};
    if (auto* compound = std::get_if<Compound>(&question)) {
        assemblies_.try_emplace(id, now, std::move(*compound)).first->second.begin(calls_of(now, id));
        return id;
    }
    const Instant until = end_of_wait(now, question);
    Call& call = calls_.try_emplace(id, std::move(question), until).first->second;
    if (connected_) {
        send(now, id, call);
    } else {
        timers_.set(id, last_chance(call));
    }
    return id;
}

void Session::release(CallId id, bool unused, const std::optional<JobOutcome>& outcome) {
    if (auto whole = assemblies_.extract(id))
        return whole.mapped().release(calls_of({}, id, outcome), unused);
    const auto found = calls_.find(id);
    if (found == calls_.end()) return;
    if (const Call& call = found->second; call.trail && call.ticket && !unused) {
        const auto& acquire = std::get<call::Acquire>(call.question);
        call::Released hold{.lock = acquire.lock, .ticket = *call.ticket, .outcome = outcome};
        hold.remarks = {acquire.remarks.label, acquire.remarks.limit, call.slot, {}, {}, acquire.remarks.job};
        withdrawals_.released(*call.trail, std::move(hold), call.held_since, last_id_);
    }
    // A grant that is still on its way will never be used, and neither will the grant of a reclaim.
    give_up(found->second, unused || found->second.state == State::asked || orphans_.contains(id), outcome);
    forget(id);
}

void Session::report_leftovers(Instant now) {
    leftovers_ = true;
    renew_at_ = now;
    if (connected_ && !renewal_) renew(now);
}

void Session::say_goodbye(Instant now) {
    const auto is_for_lock = [](const auto& it) {
        return std::holds_alternative<call::Acquire>(it.second.question);
    };
    if (std::ranges::none_of(calls_, is_for_lock)) withdrawals_.leave();
    send_withdrawals(now);
}

bool Session::is_saying_goodbye() const {
    return std::ranges::any_of(calls_, [](const auto& it) { return it.second.own; }) &&
           (!failover_ || failover_->in_first_round());
}

void Session::send_withdrawals(Instant now) {
    while (withdrawals_.has_due()) {
        call::Withdraw withdrawal = withdrawals_.take_due(now);
        withdrawal.wait = std::max(2 * timing_.lease, shortest_withdrawal);
        calls_.at(ask(now, std::move(withdrawal))).own = true;
    }
}

void Session::connected(Instant now) {
    if (connected_) disconnected(now);
    connected_ = true;
    if (!failover_) output_.requests.emplace_back(hello_);  // a remote client has sent it already
    send_unsent(now);
}

void Session::send_unsent(Instant now) {
    for (auto& [id, call] : calls_) {
        if (call.state == State::unsent) send(now, id, call);
    }
}

void Session::disconnected(Instant now) {
    for (auto& [id, call] : calls_) {
        call.wire_id = 0;
        if (call.state == State::held) {
            // The next node knows nothing of this hold, so its renewals must not count for it.
            call.deadline = *deadline(id);
            timers_.set(id, warning_time(call.deadline));
            if (call.ticket) orphans_.insert(id);
        } else if (call.state != State::ending) {
            call.state = State::unsent;
            // A watch has long outlived its first wait, and needs time to find the next node.
            const auto* inspect = std::get_if<call::Inspect>(&call.question);
            if (failover_ && inspect != nullptr && inspect->watch && welcomed_) call.until = now;
            timers_.set(id, std::max(last_chance(call), now));
        }
    }
    connected_ = welcomed_ = told_to_leave_ = told_to_stay_ = keeps_in_touch_ = false;
    output_.requests.clear();
    by_wire_id_.clear();
    fresh_.clear();
    renewed_.clear();
    renewed_until_ = Instant::min();
    renewal_.reset();
    answered_.reset();
    renew_at_ = never;
    reclaim_at_ = {};
    resumed_.clear();
    withdrawals_.leave();
    send_withdrawals(now);
}

void Session::receive(Instant now, call::Reply reply) {
    if (!connected_) return;
    // Timers run first, so that a late answer cannot revive a hold whose time ran out while it was on the
    // way.
    if (!orphans_.empty()) run_timers(now);
    const auto about = [&](std::uint64_t wire_id, State state, auto handle) {
        const auto found = by_wire_id_.find(wire_id);
        if (found != by_wire_id_.end() && calls_.at(found->second).state == state) handle(found->second);
    };
    std::visit(
        Overloaded{[&](const call::Welcome& welcome) { on_welcome(now, welcome); },
                   [&](const call::Granted& granted) {
                       withdrawals_.answered(granted.id);
                       about(granted.id, State::held, [&](CallId id) { on_reclaimed(now, id, granted); });
                       about(granted.id, State::asked, [&](CallId id) { on_granted(now, id, granted); });
                   },
                   [&](const call::Renewed& renewed) {
                       about(renewed.id, State::asked, [&](CallId id) {
                           answered_ = Renewal{renewed.id, calls_.at(id).asked_at};
                           finish(id, call::Value{});
                       });
                       if (!renewal_ || renewal_->wire_id != renewed.id) return;
                       withdrawals_.answered(renewed.id);
                       withdrawals_.renewed(now, calls_.empty() && !told_to_leave_, timing_.lease);
                       if (failover_ && has_holds()) failover_->keep_names_fresh(now);
                       answered_ = std::exchange(renewal_, std::nullopt);
                       on_renewed(now, answered_->asked_at + renewed.span);  // Rule 3: from when we asked.
                   },
                   [&](const call::Directory& directory) { on_directory(now, directory); },
                   [&](const call::Revoked& revoked) {
                       about(revoked.id, State::held, [&](CallId id) { on_revoked(now, id, revoked); });
                   },
                   [&](const call::Lost& lost) {
                       about(lost.id, State::held, [&](CallId id) { finish(id, notice::Lost{}); });
                       about(lost.id, State::ending, [&](CallId id) { finish(id, notice::Lost{}); });
                   },
                   [&](call::Failed& failed) {
                       if (failed.id == 0)
                           return failover_ ? leave_node(now, failed) : on_refused(now, failed);
                       about(failed.id, State::held, [&](CallId id) {
                           if (failed.error == call::Error::denied) denied_ = failed.text;
                           on_not_reclaimed(now, id,
                                            failed.error == call::Error::unavailable ||
                                                failed.error == call::Error::limit);
                       });
                       about(failed.id, State::asked,
                             [&](CallId id) { on_failed(now, id, std::move(failed)); });
                   },
                   [&](const call::Stored& stored) {
                       about(stored.id, State::asked, [&](CallId id) { on_stored(now, id, stored); });
                   },
                   [&](const call::Value& value) {
                       about(value.id, State::asked, [&](CallId id) { on_value(id, value); });
                   },
                   [&](const auto& result) {
                       about(result.id, State::asked, [&](CallId id) { finish(id, result); });
                   },
                   [&](call::Progress& progress) {
                       about(progress.id, State::asked, [&](CallId id) { notify(id, std::move(progress)); });
                   },
                   [&](call::Status& status) {
                       about(status.id, State::asked, [&](CallId id) {
                           status.watching ? notify(id, std::move(status)) : finish(id, std::move(status));
                       });
                   }},
        reply);
}

void Session::step(Instant now) {
    run_timers(now);
    // receive() must not do this: it would judge the node silent while its answer is the next to be read.
    step_failover(now);
}

void Session::run_timers(Instant now) {
    if (!renewed_.empty() && now >= warning_time(renewed_until_)) {
        while (!renewed_.empty()) warn(*renewed_.begin(), false);
    }
    while (const std::optional<CallId> id = timers_.pop(now)) on_timer(now, *id);
    while (const std::optional<CallId> id = reclaim_at_.pop(now)) reclaim(now, *id);
    if (!renewal_ && now >= renew_at_) {
        renew_at_ = never;
        if (keeps_in_touch_ || !fresh_.empty() || !renewed_.empty()) renew(now);
    }
    if (!about_parts_.empty()) tell_assemblies(now);
    send_withdrawals(now);
}

Instant Session::next_step() const {
    if (!about_parts_.empty() || withdrawals_.has_due()) return Instant{};
    return std::min({timers_.next(), reclaim_at_.next(), next_failover_step(),
                     renewed_.empty() ? never : warning_time(renewed_until_), renewal_ ? never : renew_at_});
}

std::optional<Instant> Session::deadline(CallId id) const {
    if (const auto whole = assemblies_.find(id); whole != assemblies_.end())
        return deadline_of(whole->second);
    const auto found = calls_.find(id);
    if (found == calls_.end() || found->second.state < State::held) return std::nullopt;
    return renewed_.contains(id) ? renewed_until_ : found->second.deadline;
}

void Session::send(Instant now, CallId id, Call& call) {
    call.state = State::asked;
    call.wire_id = ++last_id_;
    call.asked_at = now;
    by_wire_id_.emplace(call.wire_id, id);
    std::visit(Overloaded{[](const Compound& /*only its parts are sent*/) {},
                          [&]<class Kind>(const Kind& asked) {
                              Kind question = asked;
                              question.id = call.wire_id;
                              if constexpr (std::is_same_v<Kind, call::Acquire>)
                                  question.secret = withdrawals_.secret_for_request();
                              if constexpr (Waits<Kind>) {
                                  if (question.wait)
                                      question.wait = std::max(call.until - now, Duration::zero());
                              }
                              output_.requests.emplace_back(std::move(question));
                          }},
               call.question);
    if (auto* count = std::get_if<call::Count>(&call.question); count != nullptr && count->advance)
        count->retry = true;  // Only a later sending of this call sees the flag.
    timers_.set(id, call.until == never ? never : std::max(last_chance(call), now) + lateness);
}

// When a call that has found no node fails.
Instant Session::last_chance(const Call& call) const {
    return failover_ && call.until != never ? call.until + time_to_find_a_node : call.until;
}

void Session::ask_again(Instant now, CallId id, Call& call) {
    call.state = State::unsent;
    // Once in a renewal interval at most: a node near the end of its lease would answer the same way at once.
    const Instant at = call.asked_at + timing_.renewal_interval();
    if (at <= now) return send(now, id, call);
    timers_.set(id, at);
}

void Session::renew(Instant now) {
    renewal_ = Renewal{++last_id_, now};
    renew_at_ = now + timing_.renewal_interval();
    call::Renew request{renewal_->wire_id};
    if (leftovers_) request.leftovers = true;
    if (!resumed_.empty()) {
        // A renewal names at most 1,024 reclaims, to stay within the size limit of a request.
        const auto named = resumed_.end() - std::min<std::ptrdiff_t>(std::ssize(resumed_), 1'024);
        request.resumed.emplace(named, resumed_.end());
        resumed_.erase(named, resumed_.end());
        if (!resumed_.empty()) renew_at_ = now;
    }
    output_.requests.emplace_back(std::move(request));
}

void Session::on_welcome(Instant now, const call::Welcome& welcome) {
    timing_.lease = welcome.lease;
    welcomed_ = true;
    if (failover_) failover_->welcomed(now, welcome.lease);
    if (!welcome.reclaims.value_or(false)) return;  // The group's algorithm cannot reclaim.
    for (const CallId id : orphans_) {
        if (calls_.at(id).wire_id == 0) reclaim_at_.set(id, now);
    }
}

void Session::reclaim(Instant now, CallId id) {
    Call& call = calls_.at(id);
    const auto& acquire = std::get<call::Acquire>(call.question);
    call.wire_id = ++last_id_;
    call.asked_at = now;
    by_wire_id_.emplace(call.wire_id, id);
    call::Reclaim request{call.wire_id, acquire.lock,        acquire.mode,
                          *call.ticket, call.deadline - now, now - call.held_since};
    request.remarks = acquire.remarks;
    if (call.slot) request.remarks.slot = call.slot;
    request.slots_of = acquire.slots_of;
    request.slot_tickets = call.slot_tickets;
    request.secret = withdrawals_.secret_for_request();
    if (acquire.at_least > request.held) request.at_least = *acquire.at_least - *request.held;
    output_.requests.emplace_back(std::move(request));
}

// Rule 18. Only a hold that has not begun to end gets here, so the answer has come before the old deadline.
void Session::on_reclaimed(Instant now, CallId id, const call::Granted& granted) {
    if (!orphans_.contains(id)) return;
    Call& call = calls_.at(id);
    if (too_short(now, deadline_by(call, granted))) {
        give_up(call, true);
        return on_not_reclaimed(now, id, true);
    }
    orphans_.erase(id);
    hold_until(now, id, call, granted);
    resumed_.push_back(call.wire_id);
    renew_at_ = now;
}

void Session::on_not_reclaimed(Instant now, CallId id, bool for_now) {
    if (!orphans_.contains(id)) return;
    Call& call = calls_.at(id);
    by_wire_id_.erase(std::exchange(call.wire_id, 0));
    if (for_now) return reclaim_at_.set(id, std::max(now, call.asked_at + timing_.renewal_interval()));
    orphans_.erase(id);
    call.ticket.reset();
}

// Rule 3: count from when we sent the message that the node counted from. Its lease ran on while its answer
// was on the way.
Instant Session::deadline_by(const Call& call, const call::Granted& granted) const {
    const bool from_renewal = answered_ && granted.renewal == answered_->wire_id;
    return (from_renewal ? answered_->asked_at : call.asked_at) + granted.span;
}

void Session::hold_until(Instant now, CallId id, Call& call, const call::Granted& granted) {
    call.deadline = deadline_by(call, granted);
    call.ticket = granted.ticket;
    call.slot = granted.slot;
    call.slot_tickets = granted.slot_tickets;
    if (const auto old = std::exchange(call.trail, withdrawals_.granted(granted.token)))
        withdrawals_.ended(*old);
    denied_.reset();
    fresh_.insert(id);
    timers_.set(id, warning_time(call.deadline));
    renew_at_ = std::min(renew_at_, now + timing_.renewal_interval());
}

void Session::on_granted(Instant now, CallId id, const call::Granted& granted) {
    Call& call = calls_.at(id);
    if (too_short(now, deadline_by(call, granted))) {
        give_up(call, true);
        if (call.until != never && call.asked_at > call.until + timing_.lease) {
            return finish(id, unavailable("the node's grants keep coming too late to use; check its load and "
                                          "its network, or raise --lease"));
        }
        return ask_again(now, id, call);
    }
    call.state = State::held;
    call.held_since = now;
    ++holds_;
    hold_until(now, id, call, granted);
    notify(id, notice::Held{granted.token, granted.slot});
}

void Session::on_renewed(Instant now, Instant until) {
    // Timers run first, so that a late answer cannot revive a hold whose time ran out while it was on the
    // way.
    run_timers(now);
    if (until < renewed_until_) return;
    renewed_until_ = until;
    std::erase_if(fresh_, [&](CallId id) {
        Call& call = calls_.at(id);
        if (call.deadline > until) return false;
        timers_.cancel(id);
        renewed_.insert(id);
        return true;
    });
}

void Session::on_failed(Instant now, CallId id, call::Failed failed) {
    Call& call = calls_.at(id);
    if (failed.error == call::Error::unavailable && hold_back(id, call)) return;
    // Most calls are asked again while the group is unavailable. A Change is not, because the node has
    // already waited for it, and nor is a request that yields, whose Assembly must give up its other locks.
    const auto* acquire = std::get_if<call::Acquire>(&call.question);
    const bool final =
        std::holds_alternative<call::Change>(call.question) || (acquire != nullptr && acquire->yields);
    if (final || failed.error != call::Error::unavailable || now >= call.until)
        return finish(id, std::move(failed));
    by_wire_id_.erase(std::exchange(call.wire_id, 0));
    ask_again(now, id, call);
}

void Session::on_refused(Instant now, const call::Failed& failed) {
    std::vector<CallId> waiting;
    for (auto& [id, call] : calls_) {
        if (call.state < State::held) waiting.push_back(id);
        // This node still runs, and will take the closing of this socket for a release.
        if (!orphans_.contains(id)) call.ticket.reset();
    }
    for (const CallId id : waiting) finish(id, failed);
    disconnected(now);
}

void Session::on_timer(Instant now, CallId id) {
    Call& call = calls_.at(id);
    if (failover_ && !welcomed_ && call.state < State::held) {
        give_up(call, true);
        return finish(id, failover_->verdict(now));
    }
    switch (call.state) {
    case State::unsent:
        if (connected_) return send(now, id, call);
        return finish(id, unavailable("the node has stopped; start it again"));
    case State::asked:
        if (!renewal_) renew(now);
        if (now < renewal_->asked_at + longest_silence)
            return timers_.set(id, renewal_->asked_at + longest_silence);
        give_up(call, true);
        return finish(id, unavailable("the node does not answer; check whether it is frozen or overloaded"));
    case State::held:
        return warn(id, false);
    case State::ending:
        // Renewals for other holds would keep this one alive at the node.
        give_up(call, false);
        if (call.trail) withdrawals_.lost(*call.trail);
        return finish(id, notice::Lost{});
    }
}

// During a grace, the hold is renewed and reclaimed as before. The node revokes it again when that is over.
void Session::on_revoked(Instant now, CallId id, const call::Revoked& revoked) {
    if (!revoked.grace) return warn(id, true, revoked.broken);
    notify(id,
           notice::Ending{
               .deadline = now + *revoked.grace, .revoked = true, .broken = revoked.broken, .grace = true});
}

void Session::warn(CallId id, bool revoked, const std::optional<std::string>& broken) {
    Call& call = calls_.at(id);
    call.deadline = *deadline(id);
    call.state = State::ending;
    if (orphans_.erase(id) != 0) give_up(call, true);
    reclaim_at_.cancel(id);
    fresh_.erase(id);
    renewed_.erase(id);
    timers_.set(id, call.deadline);
    notify(id, notice::Ending{call.deadline, revoked, broken, denied_});
}

void Session::finish(CallId id, decltype(Notice::what) what) {
    const bool own = calls_.at(id).own;
    forget(id);
    if (!own) notify(id, std::move(what));
}

void Session::give_up(Call& call, bool unused, const std::optional<JobOutcome>& outcome) {
    if (call.wire_id == 0) return;
    output_.requests.emplace_back(
        call::Release{call.wire_id, unused ? std::optional{true} : std::nullopt, outcome});
    by_wire_id_.erase(std::exchange(call.wire_id, 0));
}

void Session::forget(CallId id) {
    Call& call = calls_.at(id);
    if (call.state >= State::held) --holds_;
    if (call.trail) withdrawals_.ended(*call.trail);
    timers_.cancel(id);
    by_wire_id_.erase(call.wire_id);
    fresh_.erase(id);
    renewed_.erase(id);
    orphans_.erase(id);
    reclaim_at_.cancel(id);
    calls_.erase(id);
}

}  // namespace raa
