#include "node/core/locks/waiters.hpp"

#include <fmt/format.h>

#include "common/invariant.hpp"
#include "common/protocol/lock_names.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/locks/stored_holds.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {

using event::Reason;
using Phase = ClientRequest::Phase;

void Waiters::add(ClientRequest& request, std::optional<Duration> wait, bool ready) {
    if ((request.asked.trying && (!ready || !may_ask(false))) || (request.yields && draining_))
        return fail(request, Reason::unavailable, why_not_ready_());
    if (wait && !request.asked.trying) timeouts_.set(request.number, io_.now.steady + *wait);
    if (may_ask(request.ticket.has_value())) return ask(request);
    parked_.insert(place(request));
    if (group_.started()) request.opened = journal_.record(event::Park{request.subject(), request.who});
}

bool Waiters::may_ask(bool reclaim) const {
    return !stopping_ && (reclaim ? host_.can_reclaim() : !draining_ && can_ask());
}

void Waiters::ask(ClientRequest& request) {
    request.opened = journal_.record(request.request_event(false));
    request.asked.stamp = {request.opened->lamport, group_.self()};
    request.phase = Phase::asking;
    const bool is_new = asking_.emplace(request.asked.stamp.time, request.number).second;
    RAA_INVARIANT(is_new, "two requests would have the stamp {}", raw(request.asked.stamp.time));

    marks_.note(request.asked);
    // A reclaim waits just long enough for a FINISHED that may be on its way from the ticket's issuer.
    if (request.ticket)
        return host_.resilience().reclaim(request.asked, *request.ticket,
                                          Timing{request.lease}.retransmission());
    host_.resilience().give_up_unless_for(request.asked.lock, request.caller.client);
    // Rule 8. By rule 35 a durable request always asks, so that the others mark the lock.
    request.retained =
        config_.retention && !request.asked.durable && host_.algorithm().reenter(request.asked);
    if (request.retained) return on_verdict(request, {});
    host_.algorithm().request(request.asked);
}

bool Waiters::react() {
    bool acted = false;
    for (const bool reclaims : {true, false}) {
        if (parked_.empty() || !may_ask(reclaims)) continue;
        auto next = parked_.lower_bound({!reclaims, {}});
        for (; next != parked_.end() && next->first != reclaims; next = parked_.erase(next), acted = true) {
            ask(table_.at(next->second));
        }
    }
    while (std::optional<AlgorithmHost::Verdict> verdict = host_.take_verdict()) {
        acted = true;
        const auto found = asking_.find(verdict->stamp.time);
        if (found != asking_.end()) on_verdict(table_.at(found->second), std::move(*verdict));
    }
    return acted;
}

void Waiters::on_verdict(ClientRequest& request, AlgorithmHost::Verdict verdict) {
    switch (verdict.outcome) {
    case AlgorithmHost::Outcome::permitted:
        asking_.erase(request.asked.stamp.time);
        request.phase = Phase::permitted;
        request.passed_over = std::move(verdict.passed_over);
        request.must_read = verdict.must_read;
        permitted_.insert(place(request));
        return;
    case AlgorithmHost::Outcome::refused:
        return fail(request, Reason::busy,
                    request.ticket
                        ? fmt::format("no member knows that hold of {}: it has ended, or the ticket is "
                                      "not its own",
                                      quote(LockName{request.asked.lock}.own))
                        : fmt::format("{} is held or awaited", quote(LockName{request.asked.lock}.own)));
    case AlgorithmHost::Outcome::unanswered:
        return fail(request, Reason::unavailable, silence_about(request));
    }
}

ClientRequest* Waiters::take_permitted(bool has_tokens) {
    if (permitted_.empty() || (permitted_.begin()->first && !has_tokens)) return nullptr;
    return &table_.at(permitted_.extract(permitted_.begin()).value().second);
}

void Waiters::stop_waiting(const ClientRequest& request) {
    permitted_.erase(place(request));
    timeouts_.cancel(request.number);
}

void Waiters::retract(const ClientRequest& request, bool client_left) {
    if (group_.stage() == Group::Stage::expired) return;  // rule 3: an expired node sends nothing
    marks_.finish(request.asked.stamp);
    // Rule 19. This node's own conflicting requests are taken back first. `react` asks for them again, once
    // the request whose client may still be inside has ended.
    if (!client_left) {
        for (const Stamp& rival : host_.resilience().rivals(request.asked))
            park(table_.at(asking_.at(rival.time)));
    }
    host_.algorithm().release(request.asked);
    // The permission must not be retained if another node may have reclaimed the hold. Nor must it be if a
    // durable hold may stand in the way of the next client, which would not hear of that (rule 35).
    if (!client_left || request.asked.durable || !request.inside())
        host_.resilience().give_up(request.asked.lock);
}

void Waiters::park(ClientRequest& request) {
    if (request.phase == Phase::parked) return;
    if (request.phase == Phase::permitted && !request.whole) listener_.losing_permission(request);
    retract(request, !request.ticket);
    asking_.erase(request.asked.stamp.time);
    permitted_.erase(place(request));
    parked_.insert(place(request));
    request.phase = Phase::parked;
}

void Waiters::withdraw(ClientRequest& request, Reason reason) {
    RAA_INVARIANT(!request.inside(), "a hold of {} would be withdrawn like a wait",
                  quote(request.asked.lock));
    if (request.opened) journal_.record(event::Withdraw{request.subject(), reason});
    park(request);
    parked_.erase(place(request));
    timeouts_.cancel(request.number);
    table_.erase(request);
}

void Waiters::fail(ClientRequest& request, Reason reason, std::string text) {
    if (request.whole) return listener_.part_failed(request, reason, std::move(text));
    const call::Error error = reason == Reason::unavailable ? call::Error::unavailable : call::Error::busy;
    io_.reply(request.caller.client, call::Failed{request.caller.id, error, std::move(text)});
    withdraw(request, reason);
}

void Waiters::step(bool ready) {
    while (const std::optional<RequestNumber> number = timeouts_.pop(io_.now.steady))
        time_out(table_.at(*number), ready);
    if (io_.now.steady >= report_at_) report_obstacles();
}

void Waiters::time_out(ClientRequest& request, bool ready) {
    if (request.phase == Phase::parked || !ready) return fail(request, Reason::unavailable, why_not_ready_());
    if (request.phase == Phase::permitted && !request.kept_out) {
        if (!request.parts.empty() && table_.at(request.parts.back()).phase == Phase::asking)
            return fail(request, Reason::unavailable, silence_about(table_.at(request.parts.back())));
        // A short wait is for the lock, and must not fail on a free one because a disk takes longer.
        if (!request.asked.trying && !std::exchange(request.out_of_time, true))
            return time_out_at(request, io_.now.steady + config_.settings.lease / 2);
        return fail(request, Reason::unavailable, no_answer_about_register(request.asked.lock));
    }
    if (request.phase == Phase::asking &&
        std::ranges::all_of(host_.algorithm().awaited(request.asked),
                            [&](Incarnation node) { return group_.detector().unresponsive(node); })) {
        return fail(request, Reason::unavailable, silence_about(request));
    }
    if (request.kept_out && !request.slots_of.empty() && request.parts.empty())
        return fail(request, Reason::timeout, request.all_slots_taken());
    fail(request, Reason::timeout,
         fmt::format("{} is still held or awaited after {}", quote(LockName{request.asked.lock}.own),
                     approximately(io_.now.steady - request.arrived)));
}

std::string Waiters::silence_about(const ClientRequest& request) const {
    std::vector<std::string> silent;
    for (const Incarnation node : host_.algorithm().awaited(request.asked)) {
        if (std::string name = group_.label(node.member); std::ranges::count(silent, name) == 0) {
            silent.push_back(std::move(name));
        }
    }
    return fmt::format(
        "no answer about {} from {} in {}; a silent member is dropped after about {}, so wait longer",
        quote(LockName{request.asked.lock}.own),
        silent.empty() ? "a majority that has joined" : listed(silent),
        approximately(io_.now.steady - request.arrived), approximately(with_margin(config_.settings.lease)));
}

// Publishes an event for each request of a silent peer that is in a waiter's way, for `-v` and the diagram.
void Waiters::report_obstacles() {
    report_at_ = io_.now.steady + Timing{config_.settings.lease}.renewal_interval();
    const auto suspected = [&](Incarnation peer) { return group_.detector().suspects(peer); };
    if (!journal_.tracing() || std::ranges::none_of(group_.view().peers(), suspected)) {
        return reported_.clear();
    }
    for (const auto& [number, request] : table_.all()) {
        if (request.phase != Phase::asking) continue;
        for (const Stamp& stamp : host_.resilience().silent_obstacles(request.asked)) {
            if (!reported_.insert(stamp).second) continue;
            journal_.record(event::Decide{request.asked.lock, request.asked.stamp, true,
                                          fmt::format("{} is silent, and its request t={} is in the way",
                                                      group_.label(stamp.by.member), raw(stamp.time))});
        }
    }
}

void Waiters::refuse_tries() {
    table_.for_each([&](ClientRequest& request) {
        if (request.asked.trying && !request.inside()) fail(request, Reason::unavailable, why_not_ready_());
    });
}

void Waiters::park_all(Reason reason) {
    refuse_tries();
    table_.for_each([&](ClientRequest& request) {
        // A reclaim is no new grant, so it goes on under a drain.
        if (request.inside() || (request.ticket && reason == Reason::unavailable)) return;
        if (std::exchange(request.opened, {})) journal_.record(event::Withdraw{request.subject(), reason});
        park(request);
    });
}

void Waiters::announce_parked() {
    table_.for_each([&](ClientRequest& request) {
        if (!request.opened) request.opened = journal_.record(event::Park{request.subject(), request.who});
    });
}

void Waiters::stop() {
    stopping_ = true;
    park_all(Reason::stopping);
}

void Waiters::drain(bool on) {
    if (std::exchange(draining_, on) == on || !on || !group_.started()) return;
    table_.for_each([&](ClientRequest& request) {
        if (request.yields && !request.inside()) fail(request, Reason::unavailable, why_not_ready_());
    });
    park_all(Reason::unavailable);
    announce_parked();
}

}  // namespace raa
