// Checkpoints. The node whose client asks for one coordinates it, and every node takes part.
#pragma once

#include "node/core/services/checkpoint/coordinator.hpp"

namespace raa {

class CheckpointService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Checkpoint& asked) { coordinator_.take(call, asked); }
    void on_message(Incarnation from, const CutMessage& message) {
        is_answer(message.verb) ? coordinator_.receive(from, message) : participant_.receive(from, message);
    }
    void written(LamportTime at, const std::optional<std::string>& error) { participant_.written(at, error); }

    void before_frame(const Frame& frame) override { participant_.before(frame); }
    void expired() override {
        participant_.expired();
        coordinator_.expired();
    }
    void peer_left(Incarnation peer) override {
        participant_.peer_left(peer);
        coordinator_.peer_left(peer);
    }
    void members_changed() override { coordinator_.members_changed(); }

private:
    void fill(LocalState& state) const {
        state.claims = locks_.claims();
        state.queued = locks_.host().algorithm().remembered();
        std::erase_if(state.queued, [&](const LockRequest& request) { return request.stamp.by == state.by; });
        state.queued.resize(std::min(state.queued.size(), limits::list_items));
        for (const Service* service : core_.services) service->add_to_checkpoint(state);
    }

    CheckpointParticipant participant_{io_,
                                       config_,
                                       group_,
                                       core_.storage,
                                       core_.clock,
                                       core_.journal,
                                       [this](LocalState& it) { fill(it); }};
    CheckpointCoordinator coordinator_{core_, participant_};
};

}  // namespace raa
