#include "node/core/services/members/proposer.hpp"

#include "common/invariant.hpp"

namespace raa {
namespace {

constexpr Duration longest_attempt = 2 * longest_lease;

}  // namespace

// Phase 1a.
void Proposer::propose(const MemberList& list) {
    if (attempt_ && attempt_->phase == Phase::preparing) confirm();
    if (io_.now.steady < next_try()) return;
    const Ballot ballot{++highest_, group_.self()};
    // An attempt waits for two writes in a row. After one that ran out of time, the disks may just be slow.
    const Duration span = attempt_ ? std::min(2 * attempt_->span, longest_attempt) : 2 * timing_.lease;
    attempt_ = Attempt{{ballot, list}, io_.now.steady, span};
    const PaxosMessage prepare{PaxosVerb::prepare, group_.members().epoch(), ballot};
    const auto ask = [&](Incarnation node) {
        if (group_.members().voters().contains(node.member)) group_.transport().send(node, prepare);
    };
    ask(group_.self());
    std::ranges::for_each(group_.view().peers(), ask);
}

std::optional<MemberList> Proposer::receive(Incarnation from, const PaxosMessage& message) {
    if (message.verb == PaxosVerb::reject) on_reject(message.ballot);
    if (!attempt_ || message.ballot != attempt_->proposal.ballot) return std::nullopt;
    Attempt& attempt = *attempt_;
    if (message.verb != (attempt.phase == Phase::accepting ? PaxosVerb::accepted : PaxosVerb::promise))
        return std::nullopt;
    if (attempt.phase == Phase::preparing) {
        on_promise(from, message);
        return std::nullopt;
    }
    if (attempt.awaited.erase(from) == 0 || !attempt.awaited.empty()) return std::nullopt;
    if (attempt.phase == Phase::accepting) return std::exchange(attempt_, std::nullopt)->proposal.list;

    // Phase 2a. Votes of less than a majority could choose two lists for one epoch.
    RAA_INVARIANT(2 * attempt.promised.size() > group_.members().voters().size(),
                  "only {} of {} voters have promised", attempt.promised.size(),
                  group_.members().voters().size());
    ask_those_who_promised(Phase::accepting,
                           {PaxosVerb::accept, message.epoch, message.ballot, attempt.proposal});
    return std::nullopt;
}

void Proposer::on_promise(Incarnation from, const PaxosMessage& promise) {
    Attempt& attempt = *attempt_;
    if (!group_.members().voters().contains(from.member) ||
        !attempt.promised.emplace(from.member, from).second)
        return;
    if (!promise.forgetful) attempt.remembering.insert(from.member);
    if (promise.proposal && attempt.found < promise.proposal->ballot) {
        attempt.found = promise.proposal->ballot;
        attempt.proposal.list = promise.proposal->list;
    }
    confirm();
}

void Proposer::confirm() {
    const Attempt& attempt = *attempt_;
    const Members& members = group_.members();
    // Wait a little for every live voter. One whose disk is full finds that out only when it stores its
    // promise, and its next PONG then stops a change that could not have finished.
    const bool somebody_is_late = std::ranges::any_of(members.ids(), [&](Member id) {
        return members.voters().contains(id) && !attempt.promised.contains(id) && group_.detector().up(id);
    });
    if (somebody_is_late && io_.now.steady < attempt.began + timing_.suspicion()) return;
    if (!members.is_majority(attempt.remembering) && attempt.promised.size() < members.voters().size())
        return;

    // Rule 26. An acceptor may have promised, lost its disk and restarted, all before the others promised. So
    // each is asked again, which shows that it was still alive once all had promised.
    ask_those_who_promised(Phase::confirming, {PaxosVerb::prepare, members.epoch(), attempt.proposal.ballot});
}

void Proposer::ask_those_who_promised(Phase phase, const PaxosMessage& message) {
    attempt_->phase = phase;
    for (const auto& [member, acceptor] : attempt_->promised) {
        attempt_->awaited.insert(acceptor);
        group_.transport().send(acceptor, message);
    }
}

void Proposer::on_reject(const Ballot& higher) {
    highest_ = std::max(highest_, higher.number);
    if (!attempt_ || higher <= attempt_->proposal.ballot) return;
    // Two proposers that tried again at the same pace could outbid each other for ever. How long this attempt
    // has taken shows how long the other may need, which is long on slow disks.
    const Duration taken = io_.now.steady - std::exchange(attempt_, std::nullopt)->began;
    const std::uint64_t chance = digest(std::to_string(group_.self().number + highest_)) % 1024;
    Duration round_trip{};
    for (const Member member : group_.members().ids())
        round_trip = std::max(round_trip, group_.detector().round_trip(member));
    not_before_ = io_.now.steady +
                  (timing_.retransmission() + 4 * round_trip + 4 * taken) * static_cast<int>(chance) / 512;
}

std::vector<Member> Proposer::forgetful() const {
    std::vector<Member> members;
    if (!attempt_ || attempt_->phase != Phase::preparing) return members;
    for (const auto& [member, acceptor] : attempt_->promised) {
        if (!attempt_->remembering.contains(member)) members.push_back(member);
    }
    return members;
}

}  // namespace raa
