#include "node/core/locks/locks.hpp"

#include <fmt/format.h>

#include "common/invariant.hpp"
#include "common/protocol/lock_names.hpp"
#include "node/core/locks/admission.hpp"

namespace raa {
namespace {

// Rule 3: the time from `from` to the session's deadline, which the client adds to its own clock. A remote
// client is told less, because its clock may run slower than ours.
Duration span_for(const ClientSession& session, Instant from) {
    const Duration span = std::max(session.deadline, from) - from;
    return session.origin.remote ? without_margin(span) : span;
}

}  // namespace

using event::Reason;
using Phase = ClientRequest::Phase;

Locks::Locks(Io& io, const NodeConfig& config, Group& group, Journal& journal, Tokens& tokens,
             Registers& registers, SessionTable& sessions, Listener& listener,
             std::function<std::string()> why_not_ready)
    : io_{io},
      config_{config},
      group_{group},
      journal_{journal},
      tokens_{tokens},
      sessions_{sessions},
      listener_{listener},
      marks_{config, group, registers},
      host_{io,      config, group,
            journal, marks_, [this](Stamp caller) { semaphores_.dealer().remove(caller); }},
      table_{sessions},
      waiters_{io, config, group, journal, host_, marks_, table_, *this, std::move(why_not_ready)},
      semaphores_{io, config, group, registers.replica, table_, waiters_},
      clearance_{io,      config, group,
                 journal, tokens, registers,
                 marks_,  table_, std::bind_front(&Locks::on_finding, this)} {
    group.add_listener(*this);
}

void Locks::on_call(ClientId client, const call::Acquire& call) {
    admit({.caller = {client, call.id},
           .asked = {.lock = call.lock, .mode = call.mode, .trying = call.wait == Duration::zero()},
           .yields = call.yields.value_or(false),
           .at_least = call.at_least.value_or(Duration::zero()),
           .at_least_caller = call.caller},
          call.wait, call.remarks, call.slots_of, call.secret);
}

void Locks::queue(ClientId client, const call::Durable& call) {
    admit({.caller = {client, call.id},
           .asked = {.lock = call.lock,
                     .mode = call.mode.value_or(Mode::exclusive),
                     .trying = call.wait == Duration::zero()},
           .durable = std::make_shared<const call::Durable>(call)},
          call.wait, call.remarks);
    clearance_.register_changed(call.lock);  // its owner's hold may have come while it was being looked for
}

void Locks::on_call(ClientId client, const call::Reclaim& call) {
    const BreakOrders::Heard* order =
        break_orders_.against(io_.now.steady, call.lock, call.ticket.token, *sessions_.at(client).who);
    if (order != nullptr && order->due <= io_.now.steady)
        return io_.reply(client, call::Failed{call.id, call::Error::busy, "the hold has been broken"});
    admit({.caller = {client, call.id},
           .asked = {.lock = call.lock, .mode = call.mode, .reclaims = call.ticket.hold},
           .ticket = call.ticket,
           .held_before = std::min(call.held.value_or(Duration::zero()), longest_hold),
           .slot = call.remarks.slot.value_or(0),
           .slot_tickets = call.slot_tickets.value_or(std::vector<Ticket>{}),
           .at_least = call.at_least.value_or(Duration::zero())},
          std::min(call.wait, config_.settings.lease), call.remarks, call.slots_of, call.secret);
}

void Locks::admit(ClientRequest request, std::optional<Duration> wait, Remarks remarks,
                  const std::optional<std::vector<std::string>>& slots_of,
                  const std::optional<std::string>& secret) {
    const bool takes_slot = request.ticket
                                ? !request.slot_tickets.empty()
                                : remarks.limit && !remarks.slot && !LockName{request.asked.lock}.internal();
    if (takes_slot) request.slots_of = slots_of.value_or(std::vector{request.asked.lock});
    request.limit = remarks.limit.value_or(0);
    if (request.takes_slot_of(request.asked.lock)) {
        request.asked.mode = Mode::shared;
    } else if (!request.slots_of.empty()) {
        remarks.limit = remarks.slot = std::nullopt;  // they are not about this lock
    }
    if (!request.ticket && (request.durable || request.at_least > Duration::zero()))
        request.asked.durable = true;
    if (secret && secret->size() < limits::shortest_secret) {
        return io_.reply(request.caller.client,
                         call::Failed{request.caller.id, call::Error::invalid,
                                      fmt::format("a secret has at least {} random bytes; give a longer one",
                                                  limits::shortest_secret)});
    }
    // Rule 41: a durable request cannot be withdrawn, since this node may still be storing its hold.
    if (secret && !request.asked.durable) request.asked.seal = mutex::seal_of(*secret);
    if (std::optional<call::Failed> failed = refusal_of(request, remarks, sessions_.at(request.caller.client),
                                                        table_, group_.transport().congested()))
        return io_.reply(request.caller.client, std::move(*failed));
    request.arrived = io_.now.steady;
    ClientRequest& added = table_.add(std::move(request), remarks);
    listener_.requested(added);
    waiters_.add(added, wait, ready());
}

bool Locks::lacks_tokens() const {
    return !tokens_.available() && group_.has_useful_lease() && !group_.detector().majority_can_store();
}

bool Locks::react() {
    host_.resilience().step();
    bool acted = waiters_.react();
    // Near the end of the lease, a grant would only start a job and end it again.
    while (group_.has_useful_lease()) {
        ClientRequest* request = waiters_.take_permitted(tokens_.available());
        if (request == nullptr) break;
        advance(*request);
        acted = true;
    }
    return semaphores_.react() || acted;
}

// The algorithm has permitted the request. It comes back here after each further step towards its grant.
void Locks::advance(ClientRequest& request) {
    if (request.whole) return semaphores_.part_permitted(request);
    if (seems_gone(request))
        return waiters_.fail(request, Reason::unavailable,
                             "the client was silent when its turn came; ask again");
    if (!semaphores_.has_slot(request)) return semaphores_.want_slot(request);
    if (!clearance_.is_needed(request)) return grant(request);
    if (request.asked.trying) waiters_.time_out_at(request, io_.now.steady + config_.settings.lease);
    clearance_.begin(request);
}

void Locks::on_finding(ClientRequest& request, Clearance::Finding finding) {
    request.kept_out = finding == Clearance::Finding::held;
    switch (finding) {
    case Clearance::Finding::clear:
        return waiters_.hand_over_again(request);
    case Clearance::Finding::no_token:
        return;
    case Clearance::Finding::slot_taken:
        if (request.out_of_time) waiters_.time_out_at(request, io_.now.steady);
        return semaphores_.miss(request, false);
    case Clearance::Finding::held:
        if (!request.asked.trying && !request.out_of_time) return;
        return waiters_.fail(request, Reason::busy,
                             fmt::format("{} is held or awaited", quote(request.asked.lock)));
    case Clearance::Finding::owner_holds: {
        const ClientId client = request.caller.client;
        call::Durable again = *request.durable;
        if (again.wait)
            again.wait = std::max(request.arrived + *again.wait - io_.now.steady, Duration::zero());
        waiters_.withdraw(request, Reason::stored);
        return listener_.serve_again(client, again);
    }
    case Clearance::Finding::full:
        io_.reply(request.caller.client,
                  call::Failed{
                      request.caller.id, call::Error::limit,
                      fmt::format("a group keeps durable holds of at most {} locks, and {} of each; release "
                                  "some, and bring back or remove any member that is down",
                                  limits::durable_locks, limits::durable_holds_per_lock)});
        return waiters_.withdraw(request, Reason::unavailable);
    }
}

void Locks::losing_permission(ClientRequest& request) {
    clearance_.cancel(request);
    semaphores_.leave(request);
    request.kept_out = false;
}

void Locks::register_changed(const std::string& lock) {
    semaphores_.dealer().register_changed(lock);
    clearance_.register_changed(lock);
}

// A remote client renews while it waits, so a silent one has probably moved away. A grant to it would stall
// the lock for a lease.
bool Locks::seems_gone(const ClientRequest& request) const {
    const ClientSession& session = sessions_.at(request.caller.client);
    const Instant heard =
        session.renewal ? std::max(session.renewal->arrived, request.arrived) : request.arrived;
    return session.origin.remote && io_.now.steady - heard > Timing{session.lease}.suspicion();
}

// Whether the hold's client will reclaim it at another node, once it hears that this one is stopping.
bool Locks::can_move(const ClientRequest& request) const {
    const ClientSession& session = sessions_.at(request.caller.client);
    return session.origin.remote && session.reclaims && host_.can_reclaim() &&
           group_.detector().majority_without_us();
}

// Rule 3: no hold outlasts this node's lease.
void Locks::extend(ClientSession& session) const {
    session.deadline = std::min(*group_.lease_end(), io_.now.steady + session.lease);
}

void Locks::enter(ClientRequest& request) {
    RAA_INVARIANT(request.phase == Phase::permitted, "{} would be granted without the algorithm's permission",
                  quote(request.asked.lock));
    count_holder(request, +1);
    waiters_.stop_waiting(request);
    request.phase = Phase::holding;
    request.granted = request.ticket ? request.arrived - request.held_before : io_.now.steady;
    if (request.ticket) return;
    event::Enter entry{request.subject(), request.token, request.granted - request.arrived};
    if (!request.passed_over.empty()) entry.passed_over = std::move(request.passed_over);
    if (request.retained) entry.retained = true;
    entry.seal = request.seal_id();
    entry.slot = request.who->remarks.slot;
    request.entered = journal_.record(std::move(entry));
}

void Locks::grant(ClientRequest& request) {
    RAA_INVARIANT(io_.now.steady < group_.lease_end().value_or(Instant::min()),
                  "{} would be granted without a lease", quote(request.asked.lock));
    // Rule 9: the token is issued here, unless the request has stored one with its hold.
    if (!request.asked.durable) request.token = request.ticket ? request.ticket->token : tokens_.take();
    table_.show_slot(request);
    for (const RequestNumber part : request.parts) {
        table_.at(part).token = request.token;
        enter(table_.at(part));
    }
    enter(request);
    if (!request.ticket) ++entries_;
    if (request.durable) {
        call::Stored stored = call::Stored::of({.token = request.token,
                                                .owner = *request.durable->owner,
                                                .client = request.who,
                                                .ttl = request.durable->ttl});
        stored.id = request.caller.id;
        io_.reply(request.caller.client, std::move(stored));
        request.client_left = true;
        return end_hold(request, Reason::stored);
    }
    if (!request.ticket) listener_.holders_changed(request);

    ClientSession& session = sessions_.at(request.caller.client);
    extend(session);
    next_expiry_ = std::min(next_expiry_, session.deadline);
    // The span counts from the request's arrival. The client adds it to the earlier moment at which it asked.
    call::Granted granted{request.caller.id, request.token, span_for(session, request.arrived)};
    // A remote client's margin grows with the span, and after a long wait it would leave nothing. So the span
    // counts from the client's latest renewal, if there has been one.
    if (session.renewal && session.renewal->arrived > request.arrived) {
        granted.span = span_for(session, session.renewal->arrived);
        granted.renewal = session.renewal->id;
    }
    const auto ticket_for = [&](const ClientRequest& it) {
        return host_.resilience().issue_ticket(it.asked, it.token, it.caller.client);
    };
    if (session.reclaims) granted.ticket = ticket_for(request);
    if (!request.parts.empty()) granted.slot = request.slot;
    if (!request.parts.empty() && granted.ticket) {
        granted.slot_tickets.emplace();
        for (const RequestNumber part : request.parts)
            granted.slot_tickets->push_back(*ticket_for(table_.at(part)));
    }
    io_.reply(request.caller.client, granted);
}

// The invariant has two exceptions. A reclaim may stand beside the earlier request for the same hold, and the
// algorithm `none` exists to show overlaps.
void Locks::count_holder(const ClientRequest& request, int change) {
    if (!request.whole) change > 0 ? ++holders_ : --holders_;
    if (request.ticket || config_.settings.algorithm == Algorithm::none) return;
    const auto inside = inside_.try_emplace(request.asked.lock).first;
    int& sharers = inside->second;  // or -1, for an exclusive hold
    const bool shared = request.asked.mode == Mode::shared;
    RAA_INVARIANT(change < 0 || (shared ? sharers >= 0 : sharers == 0),
                  "{} would have two conflicting holders here", quote(request.asked.lock));
    sharers += shared ? change : -change;
    if (sharers == 0) inside_.erase(inside);
}

void Locks::on_call(ClientId client, const call::Renew& call) {
    for (const std::uint64_t id : call.resumed.value_or(std::vector<std::uint64_t>{})) {
        ClientRequest* request = table_.find({client, id});
        if (request == nullptr) continue;
        resume(*request);
        // An order to break the hold may have come while its reclaim was under way.
        const BreakOrders::Heard* order =
            break_orders_.against(io_.now.steady, request->asked.lock, request->token, *request->who);
        if (order != nullptr && !request->broken) obey(*order);
    }
    ClientSession& session = sessions_.at(client);
    session.leftovers = call.leftovers.value_or(false);
    if (session.origin.remote) session.renewal = {call.id, io_.now.steady};
    if (!waiters_.stopping() && group_.view().quorum_read()) extend(session);
    io_.reply(client, call::Renewed{call.id, span_for(session, io_.now.steady)});
}

// Rule 18: the client has taken the grant of a reclaim in time, so the hold goes on here.
void Locks::resume(ClientRequest& request) {
    if (!request.inside() || request.entered) return;
    for (const RequestNumber part : request.parts) resume(table_.at(part));
    request.entered = journal_.record(request.request_event(true));
    if (!request.whole) listener_.holders_changed(request);
}

void Locks::release(ClientId client, const call::Release& call) {
    ClientRequest* request = table_.find({client, call.id});
    const bool unused = call.unused.value_or(false);
    if (request == nullptr) {  // it failed or was lost meanwhile
        ClientSession& session = sessions_.at(client);
        if (const auto ended = session.ended.extract(call.id); ended && unused)
            clearance_.take_out(ended.mapped(), session.who);
        return;
    }
    if (unused && request->entered) clearance_.take_out(request->stored_grant(), request->who);
    request->outcome = call.outcome;
    if (unused && !request->ticket) request->unused = true;
    if (!unused) resume(*request);
    // A client that did not use its reclaim may still be inside, under the request that granted the hold
    // before.
    request->client_left = !unused || !request->ticket;
    let_go(*request, Reason::released);
}

// Rule 42. The client may be inside through another node, so its claims end by rule 19, and not as a release.
void Locks::withdraw(const Seal& seal, Token token) {
    tokens_.observe(token);
    for (const RequestNumber number : table_.with_seal(seal)) {
        ClientRequest& request = table_.at(number);
        if (request.token > token && !request.ticket) request.unused = true;
        const std::string text = "its client has withdrawn it";
        request.inside() ? lose(request, Reason::client_gone, text)
                         : waiters_.fail(request, Reason::client_gone, text);
    }
    host_.resilience().withdraw(seal, token);
}

void Locks::client_stopped(ClientId client) {
    const ClientSession* session = sessions_.find(client);
    if (session == nullptr || session->origin.remote) return;
    for (const RequestNumber number : table_.of(client)) {
        ClientRequest& request = table_.at(number);
        request.client_left = request.entered != nullptr;
        let_go(request, Reason::client_gone);
    }
}

void Locks::client_evicted(ClientId client) {
    const std::vector<RequestNumber> numbers = table_.of(client);
    // If the client was still taking the other locks of an `--also`, then no job has run, and
    // `at_least` must not keep the locks that it had so far.
    const bool incomplete = std::ranges::any_of(numbers, [&](RequestNumber number) {
        return table_.at(number).yields && !table_.at(number).inside();
    });
    for (const RequestNumber number : numbers) {
        ClientRequest& request = table_.at(number);
        if (incomplete && request.inside()) clearance_.take_out(request.stored_grant(), request.who);
        if (!request.inside()) waiters_.withdraw(request, Reason::client_gone);
    }
}

// The client is done with the request.
void Locks::let_go(ClientRequest& request, Reason reason) {
    request.inside() ? end_hold(request, reason) : waiters_.withdraw(request, reason);
}

void Locks::end_hold(ClientRequest& request, Reason reason) {
    RAA_INVARIANT(request.inside(), "a hold of {} would end that has not begun", quote(request.asked.lock));
    for (const RequestNumber part : std::exchange(request.parts, {})) {
        table_.at(part).client_left = request.client_left;
        end_hold(table_.at(part), reason == Reason::stored ? Reason::released : reason);
    }
    semaphores_.leave(request);
    if (request.entered) {
        journal_.record(event::Exit{request.subject(), request.token, io_.now.steady - request.granted,
                                    reason, request.broken, request.unused, request.outcome,
                                    request.durable ? request.durable->owner : std::nullopt});
        if (!request.whole && !request.durable) listener_.holders_changed(request);
    } else {
        journal_.record(event::Withdraw{request.subject(), reason});
    }
    if (request.asked.durable && !request.whole && reason != Reason::released) {
        std::map<std::uint64_t, StoredGrant>& ended = sessions_.at(request.caller.client).ended;
        if (ended.size() == 2 * limits::locks_together) ended.erase(ended.begin());
        ended.emplace(request.caller.id, request.stored_grant());
    }
    count_holder(request, -1);
    waiters_.retract(request, request.client_left);
    table_.erase(request);
}

void Locks::step() {
    waiters_.step(ready());
    marks_.step();
    semaphores_.dealer().step();
    clearance_.step();
    if (io_.now.steady >= next_expiry_) expire_silent_clients();
}

Instant Locks::next_step() const {
    return std::min({holders_ > 0 ? next_expiry_ : never, waiters_.next_step(),
                     semaphores_.dealer().next_step(), clearance_.next_step(),
                     host_.resilience().next_step()});
}

// Rule 3: past the deadline that it was told, a client has stopped or knows that it must.
void Locks::expire_silent_clients() {
    next_expiry_ = never;
    table_.for_each([&](ClientRequest& request) {
        if (request.phase != Phase::holding) return;
        if (io_.now.steady >= request.recall_at) recall(request);
        if (const Instant deadline =
                std::min(sessions_.at(request.caller.client).deadline, request.last_deadline);
            io_.now.steady < deadline) {
            next_expiry_ = std::min({next_expiry_, deadline, request.recall_at});
            return;
        }
        lose(request, Reason::client_silent, "the client did not renew it in time");
    });
}

void Locks::lose(ClientRequest& request, Reason reason, std::string text) {
    io_.reply(request.caller.client, call::Lost{request.caller.id, std::move(text)});
    end_hold(request, reason);
}

void Locks::started(bool /*first*/) {
    waiters_.announce_parked();
}

// The node's lease has ended. No client was told a later deadline than that, so every hold is over.
void Locks::expired() {
    waiters_.park_all(Reason::lease_lost);
    table_.for_each([&](ClientRequest& request) {
        if (request.inside())
            lose(request, Reason::lease_lost, "no majority of the group renewed the node's lease in time");
    });
    RAA_INVARIANT(holders_ == 0, "{} holds would outlive the lease", holders_);
}

void Locks::on_call(ClientId client, const call::Drain& call) {
    if (std::exchange(drained_, !call.undo) == call.undo)
        io_.info(call.undo ? "is no longer drained" : "is drained, and grants nothing new");
    set_role(role_);
    if (call.undo && role_ != Role::voter) {
        return io_.reply(client,
                         call::Failed{call.id, call::Error::unavailable,
                                      fmt::format("this node is {}; to have it grant, run: raa member add {}",
                                                  name_of(role_), config_.address.text())});
    }
    io_.reply(client, call::Value{call.id, static_cast<std::int64_t>(holders_)});
}

void Locks::set_role(Role role) {
    role_ = role;
    waiters_.drain(drained_ || role_ != Role::voter);
}

// Waiters stay, so that they time out as asked, or ask again when the node is back.
void Locks::revoke() {
    waiters_.stop();
    table_.for_each([&](ClientRequest& request) {
        if (request.phase == Phase::holding && !can_move(request))
            io_.reply(request.caller.client, call::Revoked{request.caller.id});
    });
}

// The next process cannot vouch for anything during its first lease, so the other members must be a majority
// without it.
bool Locks::can_hand_over() const {
    return group_.started() && group_.detector().majority_without_us() &&
           std::ranges::any_of(table_.all(), [&](const auto& entry) {
               return entry.second.phase == Phase::holding &&
                      sessions_.at(entry.second.caller.client).reclaims;
           });
}

void Locks::hand_over() {
    waiters_.stop();
    host_.resilience().give_up_all();
}

std::vector<Claim> Locks::claims(const std::optional<std::string>& only) const {
    std::vector<Claim> claims;
    const bool suspects_any = std::ranges::any_of(
        group_.view().peers(), [&](Incarnation peer) { return group_.detector().suspects(peer); });
    for (const auto& [number, request] : table_.all()) {
        if ((only && *only != request.asked.lock) || LockName{request.asked.lock}.internal()) continue;
        const bool holds = request.entered != nullptr;
        Claim& claim = claims.emplace_back(
            Claim{request.asked.lock, request.asked.mode, group_.self().member, request.who});
        if (request.durable) claim.durable = {*request.durable->owner, request.durable->ttl};
        if (request.phase != Phase::parked) claim.stamp = request.asked.stamp.time;
        if (holds) claim.token = request.token;
        claim.seal = request.seal_id();
        claim.age = io_.now.steady - (holds ? request.granted : request.arrived);
        if (holds && sessions_.at(request.caller.client).leftovers) claim.leftovers = true;
        if (request.broken) claim.stopping = true;
        if (request.phase != Phase::asking || !suspects_any) continue;
        std::vector<Stamp> obstacles = host_.resilience().silent_obstacles(request.asked);
        obstacles.resize(std::min<std::size_t>(obstacles.size(), 2));  // so that a status fits a message
        if (!obstacles.empty()) claim.blocked_by = std::move(obstacles);
    }
    return claims;
}

}  // namespace raa
