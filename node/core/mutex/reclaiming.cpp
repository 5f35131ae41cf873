// Rules 17 and 19.
#include "node/core/mutex/staying_up.hpp"

namespace raa::mutex {

// A reclaim goes before every waiter, so it defers others as a hold does. It also takes back the REPLYs that
// we have given: each conflicting request that we have noted is deferred, and its owner will await us again.
void StayingUp::reclaim(const LockRequest& request, const Ticket& ticket, Duration patience) {
    tallies_[request.stamp.time] = {.ticket = ticket, .patience = patience};
    reclaimed_[request.stamp.time] = ticket.hold;
    this->request(request);

    Lock& lock = locks_.at(request.lock);
    lock.held.insert(request);
    notes_.for_each_conflict(request, [&](const LockRequest& theirs) {
        if (theirs.hold() == ticket.hold) return;
        if (theirs.reclaims) {
            deferred_reclaims_[theirs.lock].emplace(theirs.stamp, theirs);
        } else {
            defer(lock, theirs, "reclaiming a hold");
        }
    });
}

void StayingUp::ask(Incarnation node, const LockRequest& request) {
    LockMessage message{request.reclaims ? Verb::reclaim : Verb::request, request};
    if (const auto tally = tallies_.find(request.stamp.time); request.reclaims && tally != tallies_.end()) {
        message.ticket = tally->second.ticket;
    }
    host_.transmit(node, std::move(message));
}

void StayingUp::on_reclaim(Incarnation from, const LockMessage& message) {
    const LockRequest& theirs = message.about;
    if (message.ticket) shown_.emplace(theirs.stamp, *message.ticket);
    if (const auto lock = locks_.find(theirs.lock); lock != locks_.end()) {
        lock->second.ours.for_each_conflict(theirs.mode, [&](const LockRequest& ours) {
            const auto waiter = waiters_.find(ours.stamp);
            if (waiter == waiters_.end() || waiter->second.request.hold() == theirs.hold()) return;
            std::vector<Incarnation>& outstanding = waiter->second.outstanding;
            if (std::ranges::count(outstanding, from) == 0) outstanding.push_back(from);
        });
    }
    answer(theirs);
    reconsider(theirs.lock);
}

// Only another hold stands before a reclaim.
void StayingUp::answer_reclaim(const LockRequest& theirs) {
    const auto lock = locks_.find(theirs.lock);
    const auto another_hold = [&](Stamp ours) { return hold_of(theirs.lock, ours) != theirs.hold(); };
    if (lock == locks_.end() || !lock->second.held.any_conflict(theirs, another_hold)) {
        return reply(theirs, "it reclaims a hold");
    }
    host_.defers(theirs, "holding the lock");
    deferred_reclaims_[theirs.lock].emplace(theirs.stamp, theirs);
}

void StayingUp::answer_deferred_reclaims(const std::string& lock) {
    const auto deferred = deferred_reclaims_.extract(lock);
    if (!deferred) return;
    for (const auto& [stamp, theirs] : deferred.mapped()) answer_reclaim(theirs);
}

// We honour a ticket if its issuer's key signed it, and the claim that it names is still in our notes. Any
// majority of vouchers has a member that knows both.
bool StayingUp::honours(const LockRequest& theirs) const {
    const auto shown = shown_.find(theirs.stamp);
    if (shown == shown_.end()) return false;
    const Ticket& ticket = shown->second;
    return ticket.hold == theirs.hold() && is_genuine(ticket, theirs) &&
           notes_.contains(theirs.lock, ticket.claim);
}

bool StayingUp::is_genuine(const Ticket& ticket, const LockRequest& request) const {
    const auto key = keys_.find(ticket.claim.by);
    return key != keys_.end() && ticket.mac == key->second.mac_of(ticket, request);
}

std::optional<Ticket> StayingUp::issue_ticket(const LockRequest& held, Token token, ClientId bearer) {
    const Stamp hold = hold_of(held.lock, held.stamp);
    Ticket ticket{hold, held.reclaims ? held.stamp : hold, token};
    ticket.mac = keys_.at(host_.self()).mac_of(ticket, held);
    bearers_[ticket.claim.time] = bearer;
    return ticket;
}

// The other nodes cannot tell one re-entry from the next. If a second client re-entered, the first client's
// ticket would reclaim the second one's hold.
void StayingUp::give_up_unless_for(const std::string& lock, ClientId client) {
    const auto kept = kept_.find(lock);
    if (kept == kept_.end()) return;
    const auto bearer = bearers_.find(kept->second.request.stamp.time);
    if (bearer != bearers_.end() && bearer->second != client) give_up(lock);
}

// The stamp by which the other nodes know the hold of our request `own`.
Stamp StayingUp::hold_of(const std::string& lock, Stamp own) const {
    if (const auto hold = reclaimed_.find(own.time); hold != reclaimed_.end()) return hold->second;
    const auto kept = kept_.find(lock);
    return kept != kept_.end() && kept->second.reentered == own ? kept->second.request.stamp : own;
}

std::vector<Stamp> StayingUp::in_the_way_of_reclaim(const LockRequest& claim) const {
    LockRequest reclaim = claim;
    reclaim.reclaims = hold_of(claim.lock, claim.stamp);
    return notes_.in_the_way(reclaim);
}

// Another node may have reclaimed this hold and passed our waiters over. The REPLYs that they already have
// would then let them in beside the holder.
std::vector<Stamp> StayingUp::rivals(const LockRequest& claim) const {
    std::vector<Stamp> stamps;
    locks_.at(claim.lock).ours.for_each_conflict(claim.mode, [&](const LockRequest& ours) {
        if (waiters_.contains(ours.stamp) && !reclaimed_.contains(ours.stamp.time))
            stamps.push_back(ours.stamp);
    });
    return stamps;
}

}  // namespace raa::mutex
