#include "node/core/mutex/coordinator.hpp"

#include <utility>

namespace raa::mutex {

// Vote for the head of the queue, for as long as it conflicts with no vote given.
void Coordinator::vote(Lock& lock) {
    while (joined_ && !lock.waiting.empty() && !lock.votes.conflicts_with(lock.waiting.front())) {
        const LockRequest& first = lock.waiting.front();
        lock.votes.insert(first);
        context_.answers(first, "the vote is free, and it is first in the queue");
        context_.send(first.stamp.by, Verb::vote, first);
        lock.waiting.pop_front();
    }
}

void Coordinator::on_request(const LockRequest& request) {
    Lock& lock = locks_[request.lock];
    const bool must_wait = joined_ && (!lock.waiting.empty() || lock.votes.conflicts_with(request));
    if (must_wait && request.trying) return context_.send(request.stamp.by, Verb::busy, request);
    if (must_wait) context_.defers(request, "the vote is taken, so it goes to the end of the queue");
    lock.waiting.push_back(request);
    vote(lock);
}

void Coordinator::on_release(const LockRequest& request) {
    Lock& lock = locks_[request.lock];
    if (!lock.votes.erase(request))
        lock.waiting.remove_if([&](const LockRequest& waiter) { return waiter.stamp == request.stamp; });
    vote(lock);
    if (lock.unused()) locks_.erase(request.lock);
}

void Coordinator::joined() {
    joined_ = true;
    for (auto& [name, lock] : locks_) {
        for (const LockRequest& early : std::exchange(lock.waiting, {})) on_request(early);
    }
}

void Coordinator::peer_left(Incarnation peer) {
    for (auto& [name, lock] : locks_) {
        lock.votes.erase_all_of(peer);
        lock.waiting.remove_if([&](const LockRequest& waiter) { return waiter.stamp.by == peer; });
        vote(lock);
    }
    std::erase_if(locks_, [](const auto& named) { return named.second.unused(); });
}

std::vector<LockRequest> Coordinator::remembered() const {
    std::vector<LockRequest> requests;
    for (const auto& [name, lock] : locks_) {
        lock.votes.list(name, requests);
        requests.insert(requests.end(), lock.waiting.begin(), lock.waiting.end());
    }
    return requests;
}

}  // namespace raa::mutex
