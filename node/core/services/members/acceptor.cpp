#include "node/core/services/members/acceptor.hpp"

namespace raa {

void Acceptor::begin() {
    const std::optional<Promise>& promise = storage_.draft().promise;
    if (promise && promise->epoch != group_.members().epoch()) storage_.edit().promise.reset();
    storage_.cancel_actions(this);
    heard_of_promise_ = false;
    may_have_promised_ = may_have_forgotten_ = group_.members().voters();
}

void Acceptor::receive(Incarnation proposer, const PaxosMessage& message) {
    const Epoch epoch = group_.members().epoch();
    Promise promise = storage_.draft().promise.value_or(Promise{epoch});
    if (message.ballot < promise.ballot)
        return group_.transport().send(proposer, PaxosMessage{PaxosVerb::reject, epoch, promise.ballot});

    const bool news =
        std::exchange(promise.ballot, message.ballot) != message.ballot || message.verb == PaxosVerb::accept;
    PaxosMessage answer{PaxosVerb::promise, epoch, message.ballot, promise.vote, forgetful()};
    if (message.verb == PaxosVerb::accept) {
        promise.vote = message.proposal;
        answer = {PaxosVerb::accepted, epoch, message.ballot};
    }
    if (news) storage_.edit().promise = std::move(promise);
    storage_.when_stored(this, [this, proposer, answer] { group_.transport().send(proposer, answer); });
}

// Rule 26. An earlier process of this member voted only after a majority had promised, and one of that
// majority would report its promise in a PONG. So if none does, there is no vote to have forgotten.
void Acceptor::step() {
    if (!forgetful()) return;
    MemberSet others = may_have_promised_;
    others.erase(group_.self().member);
    if (others.empty() || !group_.members().is_majority(may_have_forgotten_))
        storage_.edit().forgetful.reset();
}

void Acceptor::receive(Member witness, const Pong& pong) {
    // A PONG for an earlier incarnation may have been sent before the promise that we are looking for.
    if (pong.asker != group_.self()) return;
    heard_of_promise_ |= pong.promised;
    if (pong.promised) return;
    may_have_promised_.erase(witness);
    if (!pong.forgetful) may_have_forgotten_.erase(witness);
}

}  // namespace raa
