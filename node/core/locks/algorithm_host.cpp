#include "node/core/locks/algorithm_host.hpp"

namespace raa {
namespace {

// A request's maker sends these; the other verbs are sent to it.
bool sent_by_requester(Verb verb) {
    return verb == Verb::request || verb == Verb::cancel || verb == Verb::release ||
           verb == Verb::relinquish || verb == Verb::holding;
}

}  // namespace

void AlgorithmHost::restart() {
    algorithm_ = mutex::make_algorithm(settings_, *this);
    verdicts_.clear();
}

void AlgorithmHost::receive(Incarnation from, const LockMessage& message) {
    if (message.about.stamp.by != (sent_by_requester(message.verb) ? from : self())) return;
    algorithm_->receive(from, message);
}

void AlgorithmHost::peer_joined(Incarnation peer, const PeerHello& hello) {
    std::vector<LockRequest> holds = hello.holds;
    std::erase_if(holds, [&](const LockRequest& hold) { return hold.stamp.by != peer; });
    algorithm_->peer_joined(peer, holds);
}

std::optional<AlgorithmHost::Verdict> AlgorithmHost::take_verdict() {
    if (verdicts_.empty()) return std::nullopt;
    const Verdict verdict = verdicts_.front();
    verdicts_.pop_front();
    return verdict;
}

void AlgorithmHost::send(Incarnation to, Verb verb, const LockRequest& about) {
    if (to != self()) ++sent_.at(raw(verb));
    group_.send(to, LockMessage{verb, about});
}

void AlgorithmHost::answers(const LockRequest& request, std::string_view why) {
    // That a node lets its own request pass is no news.
    if (!journal_.tracing() || request.stamp.by == self()) return;
    journal_.record(event::Decide{request.lock, request.stamp, false, std::string{why}});
}

void AlgorithmHost::defers(const LockRequest& request, std::string_view why) {
    if (journal_.tracing())
        journal_.record(event::Decide{request.lock, request.stamp, true, std::string{why}});
}

std::map<std::string, std::uint64_t> AlgorithmHost::messages() const {
    std::map<std::string, std::uint64_t> counts;
    if (settings_.algorithm != Algorithm::none) {
        const bool votes = !mutex::quorum_of(settings_, Member{}).empty();
        counts[std::string{name_of(Verb::request)}] = 0;
        counts[std::string{name_of(votes ? Verb::vote : Verb::reply)}] = 0;
    }
    for (std::size_t verb = 0; verb < sent_.size(); ++verb) {
        if (sent_.at(verb) > 0) counts[std::string{names(Verb{}).at(verb)}] = sent_.at(verb);
    }
    return counts;
}

}  // namespace raa
