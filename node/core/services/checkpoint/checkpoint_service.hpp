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
    CheckpointParticipant participant_{core_};
    CheckpointCoordinator coordinator_{core_, participant_};
};

}  // namespace raa
