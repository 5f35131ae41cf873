#include "node/core/services/checkpoint/participant.hpp"

#include <fmt/format.h>

namespace raa {

void CheckpointParticipant::receive(Incarnation coordinator, const CutMessage& message) {
    const LamportTime at = message.at;
    if (message.verb == CutVerb::announce) {
        const CutVerb answer = answer_to(at);
        if (answer == CutVerb::agreed) plans_[at] = {coordinator};
        set_alarm();
        return group_.transport().send(coordinator, CutMessage{answer, at});
    }
    const auto plan = plans_.find(at);
    if (plan == plans_.end() || plan->second.coordinator != coordinator) return;
    if (message.verb == CutVerb::write) {
        clock_.reach(at);
        io_.out.checkpoints.push_back(*plan->second.state);
        storage_.edit().last_checkpoint = std::max(storage_.draft().last_checkpoint, at);
    } else {
        plans_.erase(plan);
        set_alarm();
    }
}

CutVerb CheckpointParticipant::answer_to(LamportTime at) const {
    return clock_.time() >= at || plans_.contains(at) ? CutVerb::passed : CutVerb::agreed;
}

void CheckpointParticipant::set_alarm() {
    const auto first = std::ranges::find_if(plans_, [](const auto& plan) { return !plan.second.state; });
    if (first == plans_.end()) return clock_.set_alarm(std::nullopt, {});
    clock_.set_alarm(first->first, [this, at = first->first] { take(at); });
}

void CheckpointParticipant::take(LamportTime at) {
    LocalState state{.at = at,
                     .agreement = group_.formation().agreement(),
                     .by = group_.self(),
                     .name = config_.name,
                     .lamport = clock_.time(),
                     .vector = journal_.vector(),
                     .time = journal_.time()};
    if (group_.members().list().changed()) state.list = group_.members().list();
    state.links = group_.transport().counts();
    add_state_(state);
    plans_.at(at).state = std::move(state);
    set_alarm();
    clock_.reach(at);
    journal_.publish(event::Checkpoint{at});
}

void CheckpointParticipant::written(LamportTime at, const std::optional<std::string>& error) {
    if (error) complain(at, *error);
    const auto plan = plans_.extract(at);
    set_alarm();  // before the send, which ticks
    if (!plan) return;
    group_.transport().send(plan.mapped().coordinator,
                            CutMessage{error ? CutVerb::unwritten : CutVerb::written, at});
}

void CheckpointParticipant::complain(LamportTime at, const std::string& error) {
    io_.problem(fmt::format("cannot write the checkpoint at {}: {}", raw(at), error));
}

void CheckpointParticipant::peer_left(Incarnation peer) {
    std::erase_if(plans_, [&](const auto& plan) { return plan.second.coordinator == peer; });
    // The peer may have written its state, and ours would now lack the link's counts.
    std::map<LamportTime, Incarnation> spoilt;
    for (const auto& [at, plan] : plans_) {
        if (!plan.state) spoilt.emplace(at, plan.coordinator);
    }
    std::erase_if(plans_, [&](const auto& plan) { return spoilt.contains(plan.first); });
    set_alarm();
    for (const auto& [at, coordinator] : spoilt) {
        complain(at, group_.label(peer.member) + " left meanwhile; try again");
        group_.transport().send(coordinator, CutMessage{CutVerb::unwritten, at});
    }
}

void CheckpointParticipant::expired() {
    plans_.clear();
    set_alarm();
}

}  // namespace raa
