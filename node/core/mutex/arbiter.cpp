#include "node/core/mutex/arbiter.hpp"

namespace raa::mutex {

void Arbiter::refuse_tries(Lock& lock, auto hopeless) {
    std::erase_if(lock.tries, [&](const auto& stamped) {
        const LockRequest& attempt = stamped.second;
        if (!lock.waiting.contains(attempt) || !hopeless(attempt)) return false;
        lock.waiting.erase(attempt);
        context_.send(attempt.stamp.by, Verb::busy, attempt);
        return true;
    });
}

// Vote for each request that conflicts with no vote given and no earlier waiter.
void Arbiter::vote(const std::string& name, Lock& lock) {
    if (!joined_) return;
    refuse_tries(lock, [&](const LockRequest& attempt) {
        return lock.votes.has_earlier_conflict(attempt) || lock.waiting.has_earlier_conflict(attempt);
    });
    lock.waiting.take_unless(
        name,
        [&](const LockRequest& waiter) {
            return lock.votes.conflicts_with(waiter) || lock.waiting.has_earlier_conflict(waiter);
        },
        [&](const LockRequest& waiter) {
            lock.votes.insert(waiter);
            context_.answers(waiter, "the vote is free, and nobody earlier waits");
            context_.send(waiter.stamp.by, Verb::vote, waiter);
        });
}

// Ask for every vote back that went to a later request than the waiter's. That breaks each cycle of waiting.
void Arbiter::inquire(const Lock& lock, const LockRequest& waiter) {
    if (!joined_ || !lock.waiting.contains(waiter)) return;
    context_.defers(waiter, "the vote is taken");
    lock.votes.for_each_later_conflict(waiter, [&](LockRequest voted) {
        voted.trying = lock.tries.contains(waiter.stamp);  // only a try needs to hear of a holder
        context_.send(voted.stamp.by, Verb::inquire, voted);
    });
}

void Arbiter::on_request(const LockRequest& request) {
    Lock& lock = locks_[request.lock];
    lock.waiting.insert(request);
    if (request.trying) lock.tries[request.stamp] = request;
    vote(request.lock, lock);
    inquire(lock, request);
}

void Arbiter::on_release(const LockRequest& request) {
    Lock& lock = locks_[request.lock];
    lock.votes.erase(request);
    lock.waiting.erase(request);
    lock.tries.erase(request.stamp);
    vote(request.lock, lock);
    if (lock.unused()) locks_.erase(request.lock);
}

void Arbiter::on_relinquish(const LockRequest& request) {
    const auto found = locks_.find(request.lock);
    if (found == locks_.end() || !found->second.votes.erase(request)) return;
    found->second.waiting.insert(request);
    vote(request.lock, found->second);
}

void Arbiter::on_holding(const LockRequest& holder) {
    const auto found = locks_.find(holder.lock);
    if (found == locks_.end()) return;
    refuse_tries(found->second,
                 [&](const LockRequest& attempt) { return conflict(attempt.mode, holder.mode); });
    vote(holder.lock, found->second);
}

void Arbiter::joined() {
    joined_ = true;
    for (auto& [name, lock] : locks_) {
        vote(name, lock);
        std::vector<LockRequest> waiters;
        lock.waiting.list(name, waiters);
        for (const LockRequest& waiter : waiters) inquire(lock, waiter);
    }
}

void Arbiter::peer_left(Incarnation peer) {
    for (auto& [name, lock] : locks_) {
        lock.votes.erase_all_of(peer);
        lock.waiting.erase_all_of(peer);
        std::erase_if(lock.tries, [&](const auto& stamped) { return stamped.first.by == peer; });
        vote(name, lock);
    }
    std::erase_if(locks_, [](const auto& named) { return named.second.unused(); });
}

std::vector<LockRequest> Arbiter::remembered() const {
    std::vector<LockRequest> requests;
    for (const auto& [name, lock] : locks_) {
        lock.votes.list(name, requests);
        lock.waiting.list(name, requests);
    }
    return requests;
}

}  // namespace raa::mutex
