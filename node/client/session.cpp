#include "node/client/session.hpp"

#include <utility>

namespace raa {
namespace {

using namespace std::chrono_literals;

// The node ends a wait, as it knows whether the lock was busy or the group silent. If it is this late, we ask
// for a sign of life, and give up on a node that shows none for `patience`.
constexpr Duration lateness = 250ms;
constexpr Duration patience = 1500ms;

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
    const Instant until = end_of_wait(now, question);
    Call& call = calls_.emplace(id, Call{std::move(question), until}).first->second;
    if (connected_) {
        send(now, id, call);
    } else {
        set_timer(id, call, until);
    }
    return id;
}

void Session::release(CallId id, bool unused) {
    const auto found = calls_.find(id);
    if (found == calls_.end()) return;
    // The grant of a call that is given up may be on its way.
    withdraw(found->second, unused || found->second.state == State::asked);
    forget(id);
}

void Session::connected(Instant now) {
    if (connected_) disconnected(now);
    connected_ = true;
    output_.requests.emplace_back(hello_);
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
            set_timer(id, call, std::min(call.timer, warning_time(call.deadline)));
        } else if (call.state != State::ending) {
            call.state = State::unsent;
            set_timer(id, call, std::max(call.until, now));
        }
    }
    connected_ = false;
    output_.requests.clear();
    by_wire_id_.clear();
    fresh_.clear();
    renewed_.clear();
    renewed_until_ = Instant::min();
    renewal_.reset();
    renew_at_ = never;
}

void Session::receive(Instant now, call::Reply reply) {
    if (!connected_) return;
    const auto about = [&](std::uint64_t wire_id, State state, auto handle) {
        const auto found = by_wire_id_.find(wire_id);
        if (found != by_wire_id_.end() && calls_.at(found->second).state == state) handle(found->second);
    };
    std::visit(
        Overloaded{
            [&](const call::Welcome& welcome) { lease_ = welcome.lease; },
            [&](const call::Granted& granted) {
                about(granted.id, State::asked, [&](CallId id) { on_granted(now, id, granted); });
            },
            [&](const call::Renewed& renewed) {
                if (!renewal_ || renewal_->wire_id != renewed.id) return;
                const Instant asked_at = std::exchange(renewal_, std::nullopt)->asked_at;
                on_renewed(now, asked_at + renewed.span);  // Rule 3: from when we asked.
            },
            [&](const call::Revoked& revoked) {
                about(revoked.id, State::held, [&](CallId id) { warn(id, true); });
            },
            [&](const call::Lost& lost) {
                about(lost.id, State::held, [&](CallId id) { finish(id, notice::Lost{}); });
                about(lost.id, State::ending, [&](CallId id) { finish(id, notice::Lost{}); });
            },
            [&](call::Failed& failed) {
                if (failed.id == 0) return on_refused(now, failed);
                about(failed.id, State::asked, [&](CallId id) { on_failed(now, id, std::move(failed)); });
            },
            [&](call::Value& value) { about(value.id, State::asked, [&](CallId id) { finish(id, value); }); },
            [&](call::Status& status) {
                about(status.id, State::asked, [&](CallId id) { finish(id, std::move(status)); });
            }},
        reply);
}

void Session::step(Instant now) {
    if (!renewed_.empty() && now >= warning_time(renewed_until_)) {
        while (!renewed_.empty()) warn(*renewed_.begin(), false);
    }
    while (!timers_.empty() && timers_.begin()->first <= now) on_timer(now, timers_.begin()->second);
    if (!renewal_ && now >= renew_at_) {
        renew_at_ = never;
        if (!fresh_.empty() || !renewed_.empty()) renew(now);
    }
}

Instant Session::next_step() const {
    return std::min({timers_.empty() ? never : timers_.begin()->first,
                     renewed_.empty() ? never : warning_time(renewed_until_), renewal_ ? never : renew_at_});
}

std::optional<Instant> Session::deadline(CallId id) const {
    const auto found = calls_.find(id);
    if (found == calls_.end() || found->second.state < State::held) return std::nullopt;
    return renewed_.contains(id) ? renewed_until_ : found->second.deadline;
}

void Session::send(Instant now, CallId id, Call& call) {
    call.state = State::asked;
    call.wire_id = ++last_id_;
    call.asked_at = now;
    by_wire_id_.emplace(call.wire_id, id);
    std::visit(
        [&]<class Kind>(Kind question) {
            question.id = call.wire_id;
            if constexpr (Waits<Kind>) {
                if (question.wait) question.wait = std::max(call.until - now, Duration::zero());
            }
            output_.requests.emplace_back(std::move(question));
        },
        call.question);
    set_timer(id, call, call.until == never ? never : std::max(call.until, now) + lateness);
}

void Session::ask_again(Instant now, CallId id, Call& call) {
    call.state = State::unsent;
    // Once a heartbeat at most: a node near the end of its lease would answer the same way at once.
    const Instant at = call.asked_at + heartbeat();
    if (at <= now) return send(now, id, call);
    set_timer(id, call, at);
}

void Session::renew(Instant now) {
    renewal_ = Renewal{++last_id_, now};
    renew_at_ = now + heartbeat();
    output_.requests.emplace_back(call::Renew{renewal_->wire_id});
}

void Session::on_granted(Instant now, CallId id, const call::Granted& granted) {
    Call& call = calls_.at(id);
    // Rule 3: count from when we asked. The node's lease ran on while its answer was on the way.
    call.deadline = call.asked_at + granted.span;
    if (now + heartbeat() >= warning_time(call.deadline)) {
        // Stale, or with no time for a renewal before the warning: work begun now would only be cut short.
        withdraw(call, true);
        if (call.until != never && call.asked_at > call.until + lease_) {
            return finish(id, unavailable("the node's grants keep coming too late to use; check its load and "
                                          "its network, or raise --lease"));
        }
        return ask_again(now, id, call);
    }
    call.state = State::held;
    ++holds_;
    fresh_.insert(id);
    set_timer(id, call, warning_time(call.deadline));
    renew_at_ = std::min(renew_at_, now + heartbeat());
    output_.notices.push_back({id, notice::Held{granted.token}});
}

void Session::on_renewed(Instant now, Instant until) {
    // First, so that a late answer cannot revive a hold whose time ran out while it was on the way.
    step(now);
    if (until < renewed_until_) return;
    renewed_until_ = until;
    std::erase_if(fresh_, [&](CallId id) {
        Call& call = calls_.at(id);
        if (call.deadline > until) return false;
        set_timer(id, call, never);
        renewed_.insert(id);
        return true;
    });
}

void Session::on_failed(Instant now, CallId id, call::Failed failed) {
    Call& call = calls_.at(id);
    if (failed.error != call::Error::unavailable || now >= call.until) return finish(id, std::move(failed));
    by_wire_id_.erase(std::exchange(call.wire_id, 0));
    ask_again(now, id, call);
}

void Session::on_refused(Instant now, const call::Failed& failed) {
    std::vector<CallId> waiting;
    for (const auto& [id, call] : calls_) {
        if (call.state < State::held) waiting.push_back(id);
    }
    for (const CallId id : waiting) finish(id, failed);
    disconnected(now);
}

void Session::on_timer(Instant now, CallId id) {
    Call& call = calls_.at(id);
    switch (call.state) {
    case State::unsent:
        if (connected_) return send(now, id, call);
        return finish(id, unavailable("the node has stopped; start it again"));
    case State::asked:
        if (!renewal_) renew(now);
        if (now < renewal_->asked_at + patience) return set_timer(id, call, renewal_->asked_at + patience);
        withdraw(call, true);
        return finish(id, unavailable("the node does not answer; check whether it is frozen or overloaded"));
    case State::held:
        return warn(id, false);
    case State::ending:
        // Renewals for other holds would keep this one alive at the node.
        withdraw(call, false);
        return finish(id, notice::Lost{});
    }
}

void Session::warn(CallId id, bool revoked) {
    Call& call = calls_.at(id);
    call.deadline = *deadline(id);
    call.state = State::ending;
    fresh_.erase(id);
    renewed_.erase(id);
    set_timer(id, call, call.deadline);
    output_.notices.push_back({id, notice::Ending{call.deadline, revoked}});
}

void Session::finish(CallId id, decltype(Notice::what) what) {
    forget(id);
    output_.notices.push_back({id, std::move(what)});
}

void Session::withdraw(Call& call, bool unused) {
    if (call.wire_id == 0) return;
    output_.requests.emplace_back(call::Release{call.wire_id, unused ? std::optional{true} : std::nullopt});
    by_wire_id_.erase(std::exchange(call.wire_id, 0));
}

void Session::forget(CallId id) {
    Call& call = calls_.at(id);
    if (call.state >= State::held) --holds_;
    set_timer(id, call, never);
    by_wire_id_.erase(call.wire_id);
    fresh_.erase(id);
    renewed_.erase(id);
    calls_.erase(id);
}

void Session::set_timer(CallId id, Call& call, Instant at) {
    if (call.timer != never) timers_.erase({call.timer, id});
    call.timer = at;
    if (at != never) timers_.emplace(at, id);
}

}  // namespace raa
