#include "node/lab/stage/process.hpp"

#include <utility>

#include "node/core/mutex/coterie.hpp"
#include "node/core/mutex/voting.hpp"

namespace raa::lab {

Process::Process(const Setup& setup, Incarnation id)
    : setup_{setup}, id_{id}, rotation_{setup.has(Rule::tie_break) ? 0U : raw(id.member)} {
    const Settings settings{.size = static_cast<std::uint8_t>(size()), .algorithm = setup.algorithm};
    mutex::Context& context = *this;
    if (setup.votes()) {
        std::vector<Member> quorum = mutex::quorum_of(settings, id.member);
        for (Member& voter : quorum) voter = inward(Incarnation{voter}).member;
        std::optional<Member> first_voter;
        if (setup.algorithm == Algorithm::central)
            first_voter = inward(Incarnation{mutex::coordinator}).member;
        algorithm_ = std::make_unique<mutex::Voting>(context, std::move(quorum), first_voter);
    } else {
        algorithm_ = mutex::make_algorithm(settings, context);
    }
}

std::unique_ptr<Process> Process::founder(const Setup& setup, Member member) {
    auto process = std::make_unique<Process>(setup, Incarnation{member});
    for (const Member peer : setup.members()) {
        if (peer != member) process->add_peer({peer});
    }
    process->joined_ = true;
    process->algorithm_->joined();
    return process;
}

void Process::tick() {
    now_ = next_time(clock());
    clock_.tick();
}

Effects Process::request(LockRequest unstamped) {
    tick();
    last_stamp_ = now_;
    unstamped.stamp = {now_, id_};
    open_.push_back({unstamped});
    algorithm_->request(inward(unstamped));
    return finish();
}

std::optional<Effects> Process::reenter(LockRequest unstamped) {
    unstamped.stamp = {next_time(clock()), id_};
    if (!algorithm_->reenter(inward(unstamped))) return std::nullopt;
    tick();
    last_stamp_ = now_;
    open_.push_back({unstamped, true});
    return Effects{effect::Entered{unstamped, true}};
}

Effects Process::release(Stamp stamp) {
    tick();
    end(find(stamp));
    return finish();
}

Effects Process::receive(Incarnation from, const Message& message) {
    now_ = clock();
    if (setup_.has(Rule::clock_update)) {
        clock_.reach(setup_.tick == Tick::before ? message.timestamp : next(message.timestamp));
        tick();
    }
    if (const auto* hello = std::get_if<PeerHello>(&message.content)) {
        if (!has_met(from)) greet(from);
        std::vector<LockRequest> holds;
        for (const LockRequest& hold : hello->holds) {
            voted_.insert(hold.stamp);
            holds.push_back(inward(hold));
        }
        algorithm_->peer_joined(inward(from), holds);
    } else if (const auto* sent = std::get_if<LockMessage>(&message.content)) {
        if (sent->verb == Verb::reply) replies_.emplace(sent->about.stamp, from.member);
        hand_over(inward(from), {sent->verb, inward(sent->about)});
    }
    return finish();
}

Effects Process::meet(Incarnation peer) {
    tick();
    greet(peer);
    return finish();
}

Effects Process::join() {
    tick();
    joined_ = true;
    algorithm_->joined();
    return finish();
}

Effects Process::evict(Incarnation peer) {
    tick();
    std::erase(view_, inward(peer));
    algorithm_->peer_left(inward(peer));
    return finish();
}

std::vector<Incarnation> Process::peers() const {
    std::vector<Incarnation> nodes = view_;
    for (Incarnation& node : nodes) node = outward(node);
    return nodes;
}

std::vector<Member> Process::unheard(Stamp stamp) const {
    std::vector<Member> members = setup_.members();
    std::erase_if(members, [&](Member member) {
        return member == id_.member || replies_.contains({stamp, member});
    });
    return members;
}

std::multiset<Incarnation> Process::awaited(const LockRequest& request) const {
    std::multiset<Incarnation> nodes;
    for (const Incarnation node : algorithm_->awaited(inward(request))) nodes.insert(outward(node));
    return nodes;
}

void Process::send(Incarnation to, Verb verb, const LockRequest& about) {
    if (verb == Verb::vote) voted_.insert(outward(about).stamp);
    if (verb == Verb::inquire && !setup_.has(Rule::inquire)) {
        effects_.emplace_back(effect::Withheld{outward(to)});
    } else if (to == self()) {
        to_itself_.push_back({verb, about});
    } else {
        effects_.emplace_back(effect::Sent{outward(to), {now_, LockMessage{verb, outward(about)}}});
    }
}

void Process::permitted(const LockRequest& request) {
    find(outward(request).stamp)->holding = true;
    effects_.emplace_back(effect::Entered{outward(request)});
}

LockRequest Process::inward(LockRequest request) const {
    request.stamp.by = inward(request.stamp.by);
    return request;
}

LockRequest Process::outward(LockRequest request) const {
    request.stamp.by = outward(request.stamp.by);
    return request;
}

Incarnation Process::rotated(Incarnation who, std::size_t by) const {
    return {static_cast<Member>((raw(who.member) + by) % size()), who.number};
}

void Process::add_peer(Incarnation peer) {
    met_.insert(peer);
    view_.push_back(inward(peer));
}

void Process::greet(Incarnation peer) {
    add_peer(peer);
    PeerHello hello{algorithm_->holds(inward(peer))};
    for (LockRequest& hold : hello.holds) hold = outward(hold);
    effects_.emplace_back(effect::Sent{peer, {now_, std::move(hello)}});
}

void Process::hand_over(Incarnation from, const LockMessage& message) {
    if (message.verb == Verb::relinquish && from == self()) effects_.emplace_back(effect::TookBack{});
    if (message.verb == Verb::relinquish || message.verb == Verb::release)
        voted_.erase(outward(message.about).stamp);
    algorithm_->receive(from, message);
}

void Process::decide(const LockRequest& request, bool deferred, std::string_view why) {
    // That a node lets its own request pass is no news, unless that takes a vote that others want.
    if (!deferred && request.stamp.by == self() && (!setup_.votes() || is_formality(outward(request))))
        return;
    effects_.emplace_back(effect::Decided{outward(request), deferred, std::string{why}});
}

std::vector<Process::Own>::iterator Process::find(Stamp stamp) {
    return std::ranges::find(open_, stamp, [](const Own& own) { return own.request.stamp; });
}

void Process::end(std::vector<Own>::iterator own) {
    const LockRequest request = inward(own->request);
    open_.erase(own);
    algorithm_->release(request);
}

// As in a node, messages to oneself arrive within the event, and a refused try is withdrawn at once.
Effects Process::finish() {
    while (!to_itself_.empty() || !refused_.empty()) {
        for (; !to_itself_.empty(); to_itself_.pop_front()) hand_over(self(), to_itself_.front());
        for (; !refused_.empty(); refused_.pop_front()) {
            const auto own = find(refused_.front());
            if (own == open_.end() || own->holding) continue;
            effects_.emplace_back(effect::Refused{own->request});
            end(own);
        }
    }
    return std::exchange(effects_, {});
}

std::vector<LockRequest> Process::remembered(bool voted) const {
    std::vector<LockRequest> requests = algorithm_->remembered();
    if (setup_.algorithm == Algorithm::central && id_.member == mutex::coordinator) {
        std::ranges::stable_sort(requests, {}, &LockRequest::lock);
    } else {
        std::ranges::sort(requests, {}, &LockRequest::stamp);
    }
    for (LockRequest& request : requests) request = outward(request);
    std::erase_if(requests, [&](const LockRequest& each) {
        return voted_.contains(each.stamp) != voted || (voted && is_formality(each));
    });
    return requests;
}

// A node's vote for its own request matters under `central` only once a node has failed.
bool Process::is_formality(const LockRequest& voted_for) const {
    return setup_.algorithm == Algorithm::central && id_.member != mutex::coordinator &&
           voted_for.stamp.by == id_ && id_.number == 0 && met_.size() == size() - 1 &&
           view_.size() == met_.size();
}

}  // namespace raa::lab
