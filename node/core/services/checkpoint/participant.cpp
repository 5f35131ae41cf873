#include "node/core/services/checkpoint/participant.hpp"

#include <fmt/format.h>

namespace raa {

void CheckpointParticipant::before(const Frame& frame) {
    if (plans_.empty()) return;
    const auto* segment = std::get_if<Segment>(&frame.body);
    if (segment != nullptr && !segment->messages.empty()) take_up_to(segment->messages.back()->timestamp);
}

void CheckpointParticipant::take_up_to(LamportTime time) {
    for (auto& [at, plan] : plans_) {
        if (at > time || core_.clock.time() >= at) continue;
        plan.state = state_for(at);
        core_.clock.reach(at);
        core_.journal.publish(event::Checkpoint{at});
    }
}

LocalState CheckpointParticipant::state_for(LamportTime at) const {
    LocalState state{.at = at,
                     .agreement = group_.formation().agreement(),
                     .by = group_.self(),
                     .name = core_.config.name,
                     .lamport = core_.clock.time(),
                     .vector = core_.journal.vector(),
                     .time = core_.journal.time(),
                     .claims = core_.locks.claims(),
                     .queued = core_.locks.host().algorithm().remembered(),
                     .links = group_.transport().counts()};
    if (group_.members().list().changed()) state.list = group_.members().list();
    std::erase_if(state.queued, [&](const LockRequest& request) { return request.stamp.by == state.by; });
    state.queued.resize(std::min(state.queued.size(), limits::list_items));
    for (const Service* service : core_.services) service->add_to_checkpoint(state);
    return state;
}

void CheckpointParticipant::receive(Incarnation coordinator, const CutMessage& message) {
    const LamportTime at = message.at;
    const auto answer = [&](CutVerb verb) { group_.transport().send(coordinator, CutMessage{verb, at}); };
    if (message.verb == CutVerb::announce) {
        const bool agrees = core_.clock.time() < at && plans_.try_emplace(at, Plan{coordinator}).second;
        return answer(agrees ? CutVerb::agreed : CutVerb::passed);
    }
    const auto plan = plans_.find(at);
    if (plan == plans_.end() || plan->second.coordinator != coordinator) return;
    const std::optional<LocalState>& state = plan->second.state;
    if (message.verb == CutVerb::abandon) {
        plans_.erase(plan);
    } else if (!state) {
        answer(CutVerb::passed);
    } else if (message.verb == CutVerb::take) {
        answer(CutVerb::taken);  // a TAKE is stamped later than T, so `before` has done the work
    } else {
        io_.out.checkpoints.push_back(*state);
        core_.storage.edit().last_checkpoint = std::max(core_.storage.draft().last_checkpoint, at);
    }
}

void CheckpointParticipant::written(LamportTime at, const std::optional<std::string>& error) {
    if (error) io_.problem(fmt::format("cannot write the checkpoint at {}: {}", raw(at), *error));
    if (const auto plan = plans_.extract(at)) {
        group_.transport().send(plan.mapped().coordinator,
                                CutMessage{error ? CutVerb::unwritten : CutVerb::written, at});
    }
}

void CheckpointParticipant::peer_left(Incarnation peer) {
    std::erase_if(plans_, [&](const auto& plan) { return plan.second.coordinator == peer; });
}

}  // namespace raa
