#include "node/core/mutex/voting.hpp"

#include <algorithm>

#include "node/core/mutex/arbiter.hpp"
#include "node/core/mutex/coordinator.hpp"

namespace raa::mutex {

Voting::Voting(Context& context, std::vector<Member> quorum, std::optional<Member> coordinator_if_any)
    : context_{context}, quorum_{std::move(quorum)}, coordinator_{coordinator_if_any} {
    if (coordinator_ == context.self().member) {
        voter_ = std::make_unique<Coordinator>(context);
    } else {
        voter_ = std::make_unique<Arbiter>(context);
    }
}

// A request needs the votes of this node and its quorum. If a member of the quorum is gone, it needs
// everybody's. That is safe, since everybody includes each rival's node, which votes on its own request too.
std::vector<Incarnation> Voting::voters(bool everybody) const {
    std::vector<Incarnation> nodes = context_.view();
    nodes.push_back(context_.self());
    const auto present = [&](Member member) {
        return std::ranges::count(nodes, member, &Incarnation::member) != 0;
    };
    if (!everybody && std::ranges::all_of(quorum_, present)) {
        std::erase_if(nodes, [&](Incarnation node) { return std::ranges::count(quorum_, node.member) == 0; });
    }
    return nodes;
}

bool Voting::awaits_coordinator(const Own& own) const {
    return std::ranges::any_of(own.lacking, [&](Incarnation voter) { return voter.member == coordinator_; });
}

// Asks the voters that have not been asked yet. It never withdraws a request to ask again, since a vote that
// is still on its way would then count twice.
//
// A coordinator sends no INQUIRE, so a request in its queue must keep no other vote from those ahead of it.
// The others are therefore asked only once the coordinator has voted.
void Voting::canvass(Own& own) {
    std::vector<Incarnation> nodes = voters(own.asks_everybody);
    std::ranges::stable_partition(nodes, [&](Incarnation voter) { return voter.member == coordinator_; });
    for (const Incarnation voter : nodes) {
        if (voter.member != coordinator_ && awaits_coordinator(own)) break;
        if (!own.asked.insert(voter).second) continue;
        own.lacking.insert(voter);
        context_.send(voter, Verb::request, own.request);
    }
}

void Voting::enter_if_elected(Own& own) {
    if (own.holding || !own.lacking.empty()) return;
    own.holding = true;
    context_.permitted(own.request);
}

void Voting::request(const LockRequest& request) {
    canvass(own_[request.stamp] = {request});
}

void Voting::release(const LockRequest& request) {
    for (const Incarnation voter : own_.at(request.stamp).asked) context_.send(voter, Verb::release, request);
    own_.erase(request.stamp);
}

void Voting::on_inquire(Incarnation arbiter, Own& own, bool for_a_try) {
    if (own.holding) {
        if (for_a_try) context_.send(arbiter, Verb::holding, own.request);
    } else if (own.asked.contains(arbiter) && own.lacking.insert(arbiter).second) {
        if (own.presumed.erase(arbiter) == 0) return context_.send(arbiter, Verb::relinquish, own.request);
        // The vote was only presumed, so the arbiter never got our REQUEST. It needs that to learn whether
        // this is a try, and to inquire after its other presumed votes. It cannot have a VOTE on the way to
        // us.
        context_.send(arbiter, Verb::release, own.request);
        context_.send(arbiter, Verb::request, own.request);
    }
}

void Voting::receive(Incarnation from, const LockMessage& message) {
    const LockRequest& about = message.about;
    const auto own = own_.find(about.stamp);  // absent if we have released it meanwhile
    switch (message.verb) {
    case Verb::request:
        return voter_->on_request(about);
    case Verb::release:
        return voter_->on_release(about);
    case Verb::relinquish:
        return voter_->on_relinquish(about);
    case Verb::holding:
        return voter_->on_holding(about);
    case Verb::vote:
        if (own == own_.end() || own->second.lacking.erase(from) == 0) return;
        if (from.member == coordinator_) canvass(own->second);
        return enter_if_elected(own->second);
    case Verb::inquire:
        if (own != own_.end()) on_inquire(from, own->second, about.trying);
        return;
    case Verb::busy:
        return context_.refused(about);
    default:
        return;
    }
}

// A newcomer has forgotten its predecessor's votes, and counts each request in our HELLO as a vote given.
//
// So our waiters presume its vote, and do not ask for it. A node votes only once it has joined, and they
// would wait for ever for a member that keeps restarting. A presumed vote keeps out every request that the
// newcomer makes or votes for later, but not a rival that presumes its vote too. So if the newcomer is in our
// quorum, our waiters ask everybody else. A rival's node then either has a real vote on them, or is a
// newcomer itself.
void Voting::peer_joined(Incarnation peer, std::span<const LockRequest> holds) {
    for (const LockRequest& hold : holds) voter_->count_as_voted(hold);
    const bool of_quorum = std::ranges::count(quorum_, peer.member) != 0;
    for (auto& [stamp, own] : own_) {
        if (!presumes(own, peer)) continue;
        if (own.asked.insert(peer).second) own.presumed.insert(peer);
        own.asks_everybody |= of_quorum;
        if (!own.holding) canvass(own);
    }
}

void Voting::peer_left(Incarnation peer) {
    voter_->peer_left(peer);
    for (auto& [stamp, own] : own_) {
        own.asked.erase(peer);
        own.lacking.erase(peer);
        own.presumed.erase(peer);
        if (!own.holding) canvass(own);
        enter_if_elected(own);
    }
}

bool Voting::presumes(const Own& own, Incarnation newcomer) const {
    return newcomer.member == coordinator_ || !awaits_coordinator(own);
}

std::vector<LockRequest> Voting::holds(Incarnation peer) const {
    std::vector<LockRequest> requests;
    for (const auto& [stamp, own] : own_) {
        if (presumes(own, peer)) requests.push_back(own.request);
    }
    return requests;
}

std::vector<Incarnation> Voting::awaited(const LockRequest& request) const {
    const std::set<Incarnation>& lacking = own_.at(request.stamp).lacking;
    return {lacking.begin(), lacking.end()};
}

}  // namespace raa::mutex
