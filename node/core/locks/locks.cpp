#include "node/core/locks/locks.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {

using event::Reason;

Locks::Locks(Io& io, const NodeConfig& config, Group& group, Journal& journal,
             std::function<std::string()> why_not_ready)
    : io_{io},
      config_{config},
      group_{group},
      journal_{journal},
      why_not_ready_{std::move(why_not_ready)},
      host_{config.settings, group, journal} {}

void Locks::acquire(ClientId client, const RequesterPtr& who, const call::Acquire& call) {
    Client& asker = clients_[client];
    if (std::optional<call::Failed> failed = obstacle(asker, call))
        return io_.reply(client, std::move(*failed));

    const Number number{++arrivals_};
    const bool trying = call.wait == Duration::zero();
    asker.requests[call.id] = number;
    Request& request = requests_[number] = {.number = number,
                                            .caller = {client, call.id},
                                            .who = who,
                                            .asked = {.lock = call.lock, .mode = call.mode, .trying = trying},
                                            .at_least = call.at_least.value_or(Duration::zero()),
                                            .arrived = io_.now.steady};
    if (call.wait && !trying) set_due(request, io_.now.steady + *call.wait);
    ask_or_park(request);
}

std::optional<call::Failed> Locks::obstacle(const Client& client, const call::Acquire& call) const {
    const auto failed = [&](call::Error error, std::string text) {
        return call::Failed{call.id, error, std::move(text)};
    };
    if (!is_name(call.lock))
        return failed(call::Error::invalid, "a lock's name is 1 to 255 bytes; choose another");
    if (client.requests.contains(call.id)) {
        return failed(call::Error::invalid,
                      fmt::format("id {} is in use; give each call a new one", call.id));
    }
    if (client.requests.size() >= limits::requests_per_client) {
        return failed(call::Error::limit,
                      fmt::format("this client already holds or awaits {} locks, which is the "
                                  "limit; release some",
                                  limits::requests_per_client));
    }
    if (requests_.size() >= limits::requests_per_node) {
        return failed(call::Error::limit,
                      fmt::format("this node's clients already hold or await {} locks, which "
                                  "is the limit; try again later",
                                  limits::requests_per_node));
    }
    if (group_.congested()) {
        return failed(call::Error::limit,
                      fmt::format("{} messages wait for a silent member, which is the limit; try "
                                  "again once it is back or dropped",
                                  limits::link_backlog));
    }
    if (call.wait == Duration::zero() && (stopping_ || !group_.ready())) {
        return failed(call::Error::unavailable, why_not_ready_());
    }
    return std::nullopt;
}

void Locks::ask_or_park(Request& request) {
    if (!group_.joined() || stopping_) {
        if (group_.started()) request.opened = journal_.record(event::Park{request.subject(), request.who});
        return;
    }
    request.asked.stamp = {journal_.tick(), group_.self()};
    request.phase = Phase::asking;
    request.opened = journal_.record(event::Request{request.subject(), request.who});
    by_stamp_[request.asked.stamp.time] = request.number;

    // Rule 8: a kept permission is used only by a grant in this same step. The loop always asks, to be
    // watched.
    const bool may_reenter = config_.retention && request.caller.client != loop_client && gate_open();
    if (may_reenter && host_.algorithm().reenter(request.asked)) return grant(request);
    host_.algorithm().request(request.asked);
}

bool Locks::gate_open() const {
    return group_.ready() && group_.tokens().available();
}

bool Locks::settle() {
    bool acted = false;
    while (const std::optional<AlgorithmHost::Verdict> verdict = host_.take_verdict()) {
        acted = true;
        const auto found = by_stamp_.find(verdict->stamp.time);
        if (found == by_stamp_.end()) continue;
        Request& request = requests_.at(found->second);
        if (request.phase != Phase::asking) continue;
        if (verdict->permitted) {
            request.phase = Phase::permitted;
            at_gate_.insert(request.number);
        } else {
            fail(request, Reason::busy, fmt::format("{} is held or awaited", quote(request.asked.lock)));
        }
    }
    while (!at_gate_.empty() && gate_open()) {
        acted = true;
        grant(requests_.at(at_gate_.extract(at_gate_.begin()).value()));
    }
    return acted;
}

void Locks::grant(Request& request) {
    journal_.tick();
    request.phase = Phase::holding;
    request.granted = io_.now.steady;
    request.token = group_.tokens().take();
    request.entered =
        journal_.record(event::Enter{request.subject(), request.token, request.granted - request.arrived});
    set_due(request, never);
    ++entries_;
    ++holders_;

    const Instant end = *group_.lease_end();
    if (request.caller.client != loop_client) {
        clients_[request.caller.client].deadline = end;
        next_expiry_ = std::min(next_expiry_, end);
    }
    // Rule 3: counted from the request's arrival, which the client knows to be after it asked.
    io_.reply(request.caller.client, call::Granted{request.caller.id, request.token, end - request.arrived});
}

void Locks::renew(Caller caller) {
    Instant& deadline = clients_[caller.client].deadline;
    if (!stopping_ && group_.joined()) deadline = *group_.lease_end();
    io_.reply(caller.client, call::Renewed{caller.id, std::max(deadline, io_.now.steady) - io_.now.steady});
}

void Locks::release(Caller caller, bool unused) {
    const std::map<std::uint64_t, Number>& requests = clients_[caller.client].requests;
    const auto found = requests.find(caller.id);
    if (found == requests.end()) return;  // it failed or was lost meanwhile
    Request& request = requests_.at(found->second);
    if (unused) request.at_least = Duration::zero();
    let_go(request, Reason::released);
}

void Locks::client_stopped(ClientId client) {
    for (const Number number : numbers_of(client)) let_go(requests_.at(number), Reason::client_gone);
    clients_.erase(client);
}

void Locks::client_evicted(ClientId client) {
    for (const Number number : numbers_of(client)) {
        if (Request& request = requests_.at(number); !request.inside()) finish(request, Reason::client_gone);
    }
}

// The client is done with the request.
void Locks::let_go(Request& request, Reason reason) {
    if (!request.inside() || stopping_ || io_.now.steady >= request.granted + request.at_least) {
        return finish(request, reason);
    }
    detach(request);
    request.phase = Phase::lingering;
    set_due(request, request.granted + request.at_least);
}

// The request ends, in whichever phase.
void Locks::finish(Request& request, Reason reason) {
    if (request.inside()) {
        journal_.tick();
        journal_.record(
            event::Exit{request.subject(), request.token, io_.now.steady - request.granted, reason});
        --holders_;
    } else if (request.opened) {
        journal_.record(event::Withdraw{request.subject(), reason});
    }
    retract(request);
    detach(request);
    set_due(request, never);
    requests_.erase(Number{request.number});
}

void Locks::retract(Request& request) {
    if (request.phase == Phase::parked) return;
    by_stamp_.erase(request.asked.stamp.time);
    at_gate_.erase(request.number);
    if (group_.joined()) host_.algorithm().release(request.asked);  // a lease expiry is silent
}

void Locks::detach(Request& request) {
    if (request.phase != Phase::lingering) clients_[request.caller.client].requests.erase(request.caller.id);
}

void Locks::fail(Request& request, Reason reason, std::string text) {
    const call::Error error = reason == Reason::unavailable ? call::Error::unavailable : call::Error::busy;
    io_.reply(request.caller.client, call::Failed{request.caller.id, error, std::move(text)});
    finish(request, reason);
}

void Locks::time_out(Request& request) {
    if (request.phase == Phase::lingering) return finish(request, Reason::released);
    if (request.phase != Phase::asking || !group_.ready())
        return fail(request, Reason::unavailable, why_not_ready_());

    const std::string lock = quote(request.asked.lock);
    const std::string waited = approximately(io_.now.steady - request.arrived);
    std::vector<std::string> silent;
    for (const Incarnation node : host_.algorithm().awaited(request.asked)) {
        if (!group_.unresponsive(node)) {
            return fail(request, Reason::timeout,
                        fmt::format("{} is still held or awaited after {}", lock, waited));
        }
        if (std::string name = group_.label(node.member); std::ranges::count(silent, name) == 0) {
            silent.push_back(std::move(name));
        }
    }
    fail(
        request, Reason::unavailable,
        fmt::format(
            "no answer about {} from {} in {}; a silent member is passed over after about {}, so wait longer",
            lock, listed(silent), waited, exactly(config_.settings.lease)));
}

void Locks::step() {
    while (!timers_.empty() && timers_.begin()->first <= io_.now.steady)
        time_out(requests_.at(timers_.begin()->second));
    if (io_.now.steady >= next_expiry_) expire_silent_clients();
}

Instant Locks::next_step() const {
    return std::min(holders_ > 0 ? next_expiry_ : never, timers_.empty() ? never : timers_.begin()->first);
}

// Rule 3: past the deadline that it was told, a client has stopped or knows that it must.
void Locks::expire_silent_clients() {
    next_expiry_ = never;
    for_each_request([&](Request& request) {
        if (request.phase != Phase::holding || request.caller.client == loop_client) return;
        if (const Instant deadline = clients_[request.caller.client].deadline; io_.now.steady < deadline) {
            next_expiry_ = std::min(next_expiry_, deadline);
            return;
        }
        io_.reply(request.caller.client,
                  call::Lost{request.caller.id, "the client did not renew it in time"});
        let_go(request, Reason::client_silent);
    });
}

void Locks::set_due(Request& request, Instant due) {
    if (request.due != never) timers_.erase({request.due, request.number});
    request.due = due;
    if (due != never) timers_.emplace(due, request.number);
}

void Locks::started() {
    host_.restart();
    for_each_request([&](Request& request) { ask_or_park(request); });
}

void Locks::joined() {
    host_.algorithm().joined();
    if (!stopping_) for_each_request([&](Request& request) { ask_or_park(request); });
}

// Every deadline that a client was told has passed. Waiters will queue again, with new stamps.
void Locks::expired() {
    refuse_tries();
    for_each_request([&](Request& request) {
        if (request.phase == Phase::holding) {
            io_.reply(
                request.caller.client,
                call::Lost{request.caller.id, "no majority of the group renewed the node's lease in time"});
        }
        request.inside() ? finish(request, Reason::lease_lost) : unqueue(request, Reason::lease_lost);
    });
}

// Waiters stay, so that they time out as asked, or ask again when the node is back.
void Locks::revoke() {
    stopping_ = true;
    refuse_tries();
    for_each_request([&](Request& request) {
        if (!request.inside()) unqueue(request, Reason::stopping);
    });
    for_each_request([&](Request& request) {
        if (request.phase == Phase::holding)
            io_.reply(request.caller.client, call::Revoked{request.caller.id});
        if (request.phase == Phase::lingering) finish(request, Reason::stopping);
    });
}

void Locks::unqueue(Request& request, Reason reason) {
    if (std::exchange(request.opened, {})) journal_.record(event::Withdraw{request.subject(), reason});
    retract(request);
    request.phase = Phase::parked;
}

void Locks::refuse_tries() {
    for_each_request([&](Request& request) {
        if (request.asked.trying && !request.inside()) fail(request, Reason::unavailable, why_not_ready_());
    });
}

// `use` may end the request that it is given.
void Locks::for_each_request(const std::function<void(Request&)>& use) {
    for (auto entry = requests_.begin(); entry != requests_.end();) use((entry++)->second);
}

std::vector<Locks::Number> Locks::numbers_of(ClientId client) const {
    std::vector<Number> numbers;
    if (const auto found = clients_.find(client); found != clients_.end()) {
        for (const auto& [id, number] : found->second.requests) numbers.push_back(number);
    }
    return numbers;
}

std::vector<Claim> Locks::claims(const std::optional<std::string>& only) const {
    std::vector<Claim> claims;
    for (const auto& [number, request] : requests_) {
        if (only && *only != request.asked.lock) continue;
        Claim& claim = claims.emplace_back(Claim{request.asked.lock, request.asked.mode});
        if (group_.started()) claim.member = group_.self().member;
        claim.client = request.who;
        if (request.phase != Phase::parked) claim.stamp = request.asked.stamp.time;
        if (request.inside()) claim.token = request.token;
        claim.age = io_.now.steady - (request.inside() ? request.granted : request.arrived);
    }
    return claims;
}

std::vector<EventPtr> Locks::open_events() const {
    std::vector<EventPtr> events;
    for (const auto& [number, request] : requests_) {
        if (request.opened) events.push_back(request.opened);
        if (request.entered) events.push_back(request.entered);
    }
    return events;
}

}  // namespace raa
