#include "node/core/mutex/ricart_agrawala.hpp"

#include "common/limits.hpp"

namespace raa::mutex {

// To enter, ask everybody.
void RicartAgrawala::request(const LockRequest& request) {
    std::vector<Incarnation> everybody = context_.view();
    everybody.push_back(context_.self());
    for (const Incarnation node : everybody) ask(node, request);
    locks_[request.lock].ours.insert(request);
    waiters_[request.stamp] = {request, std::move(everybody)};
}

void RicartAgrawala::ask(Incarnation node, const LockRequest& request) {
    context_.send(node, Verb::request, request);
}

// Reply at once, unless we hold the lock or asked for it earlier: then the REPLY is deferred.
void RicartAgrawala::on_request(const LockRequest& theirs) {
    if (theirs.stamp.by != context_.self()) retained_.erase(theirs.lock);

    const auto found = locks_.find(theirs.lock);
    if (found == locks_.end()) return reply(theirs, "not interested");
    Lock& lock = found->second;
    if (lock.held.conflicts_with(theirs)) return defer(lock, theirs, "holding the lock");

    const std::optional<Stamp> ours = lock.ours.first_conflict(theirs.mode);
    if (!ours) return reply(theirs, "both requests are shared");
    const bool tie = ours->time == theirs.stamp.time;
    if (*ours < theirs.stamp) {
        return defer(lock, theirs,
                     tie ? "a tie, and this is the lower member" : "waiting with an earlier stamp");
    }
    reply(theirs, tie ? "a tie, and it is the lower member" : "its stamp is earlier");
}

void RicartAgrawala::on_reply(Incarnation from, Stamp stamp) {
    const auto found = waiters_.find(stamp);
    if (found == waiters_.end()) return;  // given up meanwhile
    std::erase(found->second.outstanding, from);
    consider(found->second);
}

// Enter on the last REPLY.
void RicartAgrawala::consider(Waiter& waiter) {
    if (waiter.outstanding.empty()) enter(waiter);
}

void RicartAgrawala::enter(Waiter& waiter) {
    locks_[waiter.request.lock].held.insert(waiter.request);
    context_.permitted(waiter.request);
    waiters_.erase(Stamp{waiter.request.stamp});
}

// On leaving, answer everything deferred that no other request of ours stands before.
void RicartAgrawala::release(const LockRequest& request) {
    if (const auto waiter = waiters_.extract(request.stamp); waiter && !request.trying) {
        for (const Incarnation node : waiter.mapped().outstanding) context_.send(node, Verb::cancel, request);
    }
    Lock& lock = locks_[request.lock];
    lock.ours.erase(request);
    const bool held = lock.held.erase(request);
    if (held && request.mode == Mode::exclusive && lock.deferred.empty()) retain(request.lock);

    lock.deferred.take_unless(
        request.lock,
        [&](const LockRequest& theirs) {
            return lock.held.conflicts_with(theirs) || lock.ours.has_earlier_conflict(theirs);
        },
        [&](const LockRequest& theirs) { reply(theirs, "it was deferred, and its turn has come"); });
    if (lock.ours.empty()) locks_.erase(request.lock);
}

void RicartAgrawala::receive(Incarnation from, const LockMessage& message) {
    const LockRequest& about = message.about;
    switch (message.verb) {
    case Verb::request:
        return on_request(about);
    case Verb::reply:
        return on_reply(from, about.stamp);
    case Verb::busy:
        return context_.refused(about);
    case Verb::cancel:
        if (const auto lock = locks_.find(about.lock); lock != locks_.end())
            lock->second.deferred.erase(about);
        return;
    default:
        return;
    }
}

void RicartAgrawala::reply(const LockRequest& theirs, std::string_view why) {
    context_.answers(theirs, why);
    context_.send(theirs.stamp.by, Verb::reply, theirs);
}

void RicartAgrawala::defer(Lock& lock, const LockRequest& theirs, std::string_view why) {
    if (theirs.trying) return context_.send(theirs.stamp.by, Verb::busy, theirs);
    context_.defers(theirs, why);
    lock.deferred.insert(theirs);
}

// A peer that has left wants nothing, which is as good as its REPLY.
void RicartAgrawala::peer_left(Incarnation peer) {
    for (auto& [name, lock] : locks_) lock.deferred.erase_all_of(peer);
    for (auto waiter = waiters_.begin(); waiter != waiters_.end();) on_reply(peer, (waiter++)->first);
}

// Rule 8. Everybody's REPLY still stands, since nobody can enter without asking us first.
bool RicartAgrawala::reenter(const LockRequest& request) {
    if (!retained_.contains(request.lock) || locks_.contains(request.lock)) return false;
    Lock& lock = locks_[request.lock];
    lock.ours.insert(request);
    lock.held.insert(request);
    return true;
}

void RicartAgrawala::retain(const std::string& name) {
    retained_.insert(name);
    if (retained_.size() > limits::requests_per_node + limits::retained_locks)
        retained_.clear();  // forgetting is always safe
}

std::vector<Incarnation> RicartAgrawala::awaited(const LockRequest& request) const {
    const auto waiter = waiters_.find(request.stamp);
    return waiter == waiters_.end() ? std::vector<Incarnation>{} : waiter->second.outstanding;
}

std::vector<LockRequest> RicartAgrawala::remembered() const {
    std::vector<LockRequest> requests;
    for (const auto& [name, lock] : locks_) {
        lock.ours.list(name, requests);
        lock.deferred.list(name, requests);
    }
    return requests;
}

}  // namespace raa::mutex
