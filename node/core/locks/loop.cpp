#include "node/core/locks/loop.hpp"

namespace raa {

void Loop::step() {
    if (state_ == State::holding && io_.now.steady >= until_) leave(times_.rest);
    if (state_ == State::resting && io_.now.steady >= next_step()) {
        state_ = State::waiting;
        until_ = never;
        locks_.acquire(loop_client, who_, {.id = ++turn_, .lock = "demo"});
    }
}

Instant Loop::next_step() const {
    return state_ == State::resting && !group_.ready() ? never : until_;
}

bool Loop::settle() {
    if (io_.for_loop.empty()) return false;
    for (const call::Reply& reply : std::exchange(io_.for_loop, {})) {
        if (std::holds_alternative<call::Granted>(reply)) {
            state_ = State::holding;
            until_ = io_.now.steady + times_.hold;
        } else {  // lost, revoked or refused
            leave(std::max<Duration>(times_.rest, std::chrono::milliseconds{10}));
        }
    }
    return true;
}

void Loop::leave(Duration rest) {
    locks_.release({loop_client, turn_}, false);
    state_ = State::resting;
    until_ = io_.now.steady + rest;
}

}  // namespace raa
