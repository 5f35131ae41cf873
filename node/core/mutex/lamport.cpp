#include "node/core/mutex/lamport.hpp"

namespace raa::mutex {

// The paper's rule 1: send the request to every other process, and put it on one's own queue.
void Lamport::request(const LockRequest& request) {
    for (const Incarnation peer : context_.view()) context_.send(peer, Verb::request, request);
    locks_[request.lock].queue.insert(request);
    own_[request.stamp] = {request, context_.view()};
    if (context_.view().empty()) on_acknowledged(request);
}

// Its rule 3: take the request off one's own queue, and tell every other process.
void Lamport::release(const LockRequest& request) {
    for (const Incarnation peer : context_.view()) context_.send(peer, Verb::release, request);
    own_.erase(request.stamp);
    on_release(request);
}

void Lamport::receive(Incarnation from, const LockMessage& message) {
    const LockRequest& about = message.about;
    switch (message.verb) {
    case Verb::request:  // Its rule 2: queue the request, and acknowledge it.
        locks_[about.lock].queue.insert(about);
        context_.answers(about, "it is now in the queue");
        return context_.send(from, Verb::reply, about);
    case Verb::reply:
        if (const auto own = own_.find(about.stamp); own != own_.end()) on_reply(from, own->second);
        return;
    case Verb::release:
        return on_release(about);
    default:
        return;
    }
}

// Its rule 4: a release takes the request off the queue.
void Lamport::on_release(const LockRequest& request) {
    Lock& lock = locks_[request.lock];
    lock.queue.erase(request);
    lock.acknowledged.erase(request);
    enter_if_first(request.lock, lock);
    if (lock.queue.empty()) locks_.erase(request.lock);
}

// Its rule 5 (ii): every other process has sent something later than the request.
void Lamport::on_reply(Incarnation from, Own& own) {
    if (std::erase(own.outstanding, from) != 0 && own.outstanding.empty()) on_acknowledged(own.request);
}

void Lamport::on_acknowledged(const LockRequest& request) {
    Lock& lock = locks_[request.lock];
    if (request.trying && lock.queue.has_earlier_conflict(request)) return context_.refused(request);
    lock.acknowledged.insert(request);
    enter_if_first(request.lock, lock);
}

// Its rule 5 (i): the request is ordered before every other in the queue that it conflicts with.
void Lamport::enter_if_first(const std::string& name, Lock& lock) {
    lock.acknowledged.take_unless(
        name, [&](const LockRequest& ours) { return lock.queue.has_earlier_conflict(ours); },
        [&](const LockRequest& ours) { context_.permitted(ours); });
}

// The newcomer's queue lacks our requests. They reach it before our REPLY to any request of its own.
void Lamport::peer_joined(Incarnation peer, std::span<const LockRequest> /*holds*/) {
    for (const auto& [stamp, own] : own_) context_.send(peer, Verb::request, own.request);
}

void Lamport::peer_left(Incarnation peer) {
    for (auto& [name, lock] : locks_) {
        lock.queue.erase_all_of(peer);
        enter_if_first(name, lock);
    }
    std::erase_if(locks_, [](const auto& named) { return named.second.queue.empty(); });
    for (auto& [stamp, own] : own_) on_reply(peer, own);
}

std::vector<Incarnation> Lamport::awaited(const LockRequest& request) const {
    std::vector<Incarnation> nodes = own_.at(request.stamp).outstanding;
    if (const auto first = locks_.at(request.lock).queue.first_conflict(request.mode);
        first && *first < request.stamp) {
        nodes.push_back(first->by);
    }
    return nodes;
}

std::vector<LockRequest> Lamport::remembered() const {
    std::vector<LockRequest> requests;
    for (const auto& [name, lock] : locks_) lock.queue.list(name, requests);
    return requests;
}

}  // namespace raa::mutex
