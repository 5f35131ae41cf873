#include "node/core/locks/algorithm_host.hpp"

namespace raa {
namespace {

// A request's maker sends these; the other verbs are sent to it.
bool sent_by_requester(Verb verb) {
    return verb == Verb::request || verb == Verb::cancel || verb == Verb::release ||
           verb == Verb::relinquish || verb == Verb::holding || verb == Verb::finished ||
           verb == Verb::reclaim;
}

}  // namespace

void AlgorithmHost::started(bool /*first*/) {
    verdicts_.clear();
    if (config_.stays_up()) {
        auto made = std::make_unique<mutex::StayingUp>(static_cast<Host&>(*this), config_);
        resilience_ = made.get();
        algorithm_ = std::move(made);
    } else {
        // Quorums depend on the number of founders, which a node with --join does not have in its own
        // settings.
        algorithm_ = mutex::make_algorithm(group_.formation().agreement().settings, *this);
    }
}

bool AlgorithmHost::can_reclaim() const {
    return config_.stays_up() && (group_.joined() || group_.stage() == Group::Stage::early);
}

std::vector<Member> AlgorithmHost::passed_over() const {
    std::vector<Member> silent;
    if (!can_pass_over()) return silent;
    for (const Incarnation peer : view()) {
        if (group_.detector().unresponsive(peer)) silent.push_back(peer.member);
    }
    silent.erase(std::unique(silent.begin(), silent.end()), silent.end());
    return silent;
}

void AlgorithmHost::receive(Incarnation from, const LockMessage& message) {
    if (message.about.stamp.by != (sent_by_requester(message.verb) ? from : self())) return;
    // Rule 33. Waiters tells the marks of this node's own requests.
    if (message.verb == Verb::request && from != self()) marks_.note(message.about);
    if (message.verb == Verb::finished) marks_.finish(message.about.stamp);
    algorithm_->receive(from, message);
}

void AlgorithmHost::add_to_hello(Incarnation peer, PeerHello& hello) const {
    hello.holds = algorithm_->holds(peer);
    for (LockRequest& request : hello.holds) {
        if (marks_.is_open(request.stamp)) request.durable = true;
    }
    hello.ticket_key = config_.ticket_key;
}

void AlgorithmHost::peer_joined(Incarnation peer, const PeerHello& hello) {
    std::vector<LockRequest> holds = hello.holds;
    std::erase_if(holds, [&](const LockRequest& hold) { return hold.stamp.by != peer; });
    resilience_->learn_key(peer, hello.ticket_key);
    algorithm_->peer_joined(peer, holds);
}

std::optional<AlgorithmHost::Verdict> AlgorithmHost::take_verdict() {
    if (verdicts_.empty()) return std::nullopt;
    Verdict verdict = std::move(verdicts_.front());
    verdicts_.pop_front();
    return verdict;
}

void AlgorithmHost::transmit(Incarnation to, LockMessage&& message) {
    if (to != self() && message.verb != Verb::finished) ++sent_.at(raw(message.verb));
    // Rule 34. This node's own mark is looked at when its request is permitted.
    if (to != self() && message.verb == Verb::reply) message.marked = marks_.has(message.about.lock);
    group_.transport().send(to, std::move(message));
}

void AlgorithmHost::answers(const LockRequest& request, std::string_view why) {
    // A node's answer to its own request is not worth an event, unless it is a vote that others compete for.
    const bool news = request.stamp.by != self() || config_.settings.algorithm == Algorithm::maekawa;
    if (!journal_.tracing() || !news) return;
    journal_.record(event::Decide{request.lock, request.stamp, false, std::string{why}});
}

void AlgorithmHost::defers(const LockRequest& request, std::string_view why) {
    if (journal_.tracing())
        journal_.record(event::Decide{request.lock, request.stamp, true, std::string{why}});
}

void AlgorithmHost::sets_aside(const LockRequest& request, std::optional<Token> token) {
    if (token) journal_.record(event::SetAside{request.stamp.by, request.seal->id(), *token});
    on_withdrawn_(request.stamp);
}

std::map<std::string, std::uint64_t> AlgorithmHost::messages() const {
    std::map<std::string, std::uint64_t> counts;
    if (config_.settings.algorithm != Algorithm::none) {
        const bool votes = !mutex::quorum_of(config_.settings, Member{}).empty();
        counts[std::string{name_of(Verb::request)}] = 0;
        counts[std::string{name_of(votes ? Verb::vote : Verb::reply)}] = 0;
    }
    for (std::size_t verb = 0; verb < sent_.size(); ++verb) {
        if (sent_.at(verb) > 0) counts[std::string{names(Verb{}).at(verb)}] = sent_.at(verb);
    }
    return counts;
}

}  // namespace raa
